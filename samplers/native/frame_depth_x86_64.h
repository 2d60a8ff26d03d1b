#ifndef JFRW_SAMPLERS_NATIVE_FRAME_DEPTH_X86_64_H_
#define JFRW_SAMPLERS_NATIVE_FRAME_DEPTH_X86_64_H_

#include <cstdint>
#include <optional>

#include "samplers/native/code_reader_x86_64.h"
#include "samplers/native/dwarf_reader.h"

namespace jfrw::native {

// How many bytes the stack pointer lies below the frame pointer.
struct FrameDepth {
  static constexpr int32_t kUnbounded = 1 << 30;  // As after alloca().

  int32_t least = 0;
  int32_t most = kUnbounded;
  // False if the depth rests on an assumption, and should be checked.
  bool is_certain = false;
};

// The depth before the instruction at `pc`, by following every path from the
// start of `function`. `cold_part` is further code of that function, or empty.
// Nothing if no path reaches `pc` with a frame pointer. It allocates 80 KiB,
// and takes at most a few milliseconds.
std::optional<FrameDepth> FrameDepthAt(CodeReader& code, Extent function,
                                       Extent cold_part, uintptr_t pc) noexcept;

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_FRAME_DEPTH_X86_64_H_
