#ifndef JFRW_RECORDER_FRAME_RESOLVER_H_
#define JFRW_RECORDER_FRAME_RESOLVER_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "jfr_format/frame_type.h"
#include "recorder/memory_budget.h"
#include "recorder/types.h"

namespace jfrw {

// How a frame is shown. Any text is accepted: what a reader would choke on is
// replaced.
struct FrameInfo {
  // A class ("java/util/List"), library or script ("app/lib/work.lua").
  std::string_view class_name;
  std::string_view method;
  // A JVM method descriptor. Anything else is written as "()V".
  std::string_view descriptor;
  int32_t line = -1;  // Unknown.
  int32_t bytecode_index = 0;
  FrameType type = FrameType::kInterpreted;
  int32_t modifiers = 0;  // As java.lang.reflect.Modifier.
  // A "jdk.types.ClassLoader". Classes of one name in two loaders are two.
  ConstantHandle class_loader = {};
};

// Names a runtime's frames. All calls come from the recorder's writer thread,
// where Flush(), Dump(), Stop() and RetireFrames() are refused.
class FrameResolver {
 public:
  virtual ~FrameResolver() = default;

  // The first call. Until Finish(), what the resolver keeps can be reserved
  // from `memory`, so that the recorder's limit covers it.
  virtual void Begin(MemoryBudget& /*memory*/) noexcept {}

  // Called within some 50 ms of a frame's first commit. It is called again only
  // for a later commit, once the frame is retired or the recorder has cleared
  // its tables. The text must stay valid until the next call.
  virtual FrameInfo Resolve(Frame frame) = 0;

  // Some of the frames that Resolve() is about to be given, each once. A
  // resolver that asks another thread or process can ask for them together.
  virtual void Expect(std::span<const Frame> /*frames*/) {}

  // True if frames can be named just as well at the next flush. That spares the
  // writer some 20 wakeups a second.
  virtual bool CanWait() const noexcept { return false; }

  // The last call, just before the writer thread exits.
  virtual void Finish() noexcept {}
};

}  // namespace jfrw

#endif  // JFRW_RECORDER_FRAME_RESOLVER_H_
