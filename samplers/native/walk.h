#ifndef JFRW_SAMPLERS_NATIVE_WALK_H_
#define JFRW_SAMPLERS_NATIVE_WALK_H_

#include <optional>

#include "recorder/types.h"
#include "samplers/native/code_map.h"
#include "samplers/native/cursor.h"
#include "samplers/native/inferred_rule.h"
#include "samplers/native/perf_map_reader.h"
#include "samplers/native/unwinder.h"

namespace jfrw::native {

// One walk of a stack, through code of every kind. A frame's
// rule comes from .eh_frame, or else from its runtime, or else is inferred.
// Async-signal-safe.
class Walk {
 public:
  // `perf_map` may be null.
  Walk(Unwinder& unwinder, const CodeMap& registered,
       const PerfMapReader* perf_map, Cursor& cursor)
      : unwinder_(unwinder),
        registered_(registered),
        perf_map_(perf_map),
        cursor_(cursor),
        inference_{.code = CodeReader(cursor.foreign)} {}

  // Sets `frame` to the function at the cursor, and moves on. The result is
  // kForeign if that frame is [unknown code] and its caller cannot be found.
  Unwinder::Result Step(Frame& frame) noexcept;

  // The same in another thread, where the frame pointer or the link register
  // may have to be found first.
  Unwinder::Result StepForeign(Frame& frame) noexcept;
  // Whether that failed where the thread's registers might have helped.
  bool lacked_registers() const { return lacked_registers_; }

 private:
  Unwinder::Result StepInAnyCode(Frame& frame);
  Unwinder::Result StepOutsideModules(Frame& frame);
  Unwinder::Result StepWithoutEhFrame(Frame& frame);
  Unwinder::Result Infer();

  Unwinder& unwinder_;
  const CodeMap& registered_;
  const PerfMapReader* const perf_map_;
  std::optional<PerfMapReader::Version> perf_map_version_;
  Cursor& cursor_;
  InferenceState inference_;
  // Steps to a lower stack that may still be taken. A corrupt one could loop.
  int descents_ = 64;
  bool lacked_registers_ = false;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_WALK_H_
