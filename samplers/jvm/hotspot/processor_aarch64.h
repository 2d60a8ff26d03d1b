#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_PROCESSOR_AARCH64_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_PROCESSOR_AARCH64_H_

#include <ucontext.h>

#include <csetjmp>
#include <cstdint>
#include <optional>

#include "samplers/jvm/hotspot/vm_memory.h"
#include "samplers/native/registers.h"

namespace jfrw::jvm::processor {

// frame::interpreter_frame_locals_offset. JDK 9 added the mirror's slot, and
// another to keep the frame aligned.
constexpr int32_t LocalsSlot(int version) { return version == 8 ? -6 : -8; }

// frame::entry_frame_call_wrapper_offset, unless VMStructs has it.
inline constexpr std::optional<int32_t> kCallWrapperSlot = -8;

// Whether the nmethod entry barrier anchors the frame of the method that it
// guards, at a pc without a PcDesc.
inline constexpr bool kEntryBarrierSetsAnchor = true;

// How far above its caller's stack pointer an interpreted frame can start. It
// overlaps the part of an interpreted caller's expression stack that is unused.
inline constexpr uintptr_t kMostOverlap = 1 << 20;

// If the code at `pc` loads the stack pointer from a field of the thread, that
// field's offset. Only inside Guarded().
inline std::optional<int32_t> StackPointerField(uintptr_t pc) noexcept {
  constexpr uint32_t kLoad = 0xF9400388;  // ldr x8, [x28, #field]
  constexpr uint32_t kField = 0xFFF << 10;
  constexpr uint32_t kMove = 0x9100011F;  // mov sp, x8
  const auto first = Load<uint32_t>(pc);
  if ((first & ~kField) != kLoad || Load<uint32_t>(pc + 4) != kMove)
    return std::nullopt;
  return static_cast<int32_t>(8 * ((first & kField) >> 10));
}

// The address in a colored pointer of generational ZGC.
constexpr uintptr_t WithoutColor(uintptr_t pointer) { return pointer >> 16; }

// `yield` takes no time on most cores.
inline void PauseInSpinLoop() noexcept { asm volatile("isb"); }

// The return address of an interrupted function that has no frame.
inline uintptr_t CallerOfLeaf(const ucontext_t& context) noexcept {
  return native::WithoutSignature(native::RegisterIn(context, native::kLr));
}

inline constexpr uint8_t kFirstArgument = 0;  // x0

// A setjmp() that saves no signal mask and makes no system call. Clang has no
// __builtin_setjmp() for this processor.
class Jump {
 public:
  // Returns false if Back() has ended `body`.
  template <typename Body>
  bool Around(const Body& body) noexcept {
    if (_setjmp(buffer_) != 0) return false;
    body();
    return true;
  }
  [[noreturn]] static void Back(Jump* jump) noexcept {
    _longjmp(jump->buffer_, 1);
  }

 private:
  jmp_buf buffer_;
};

}  // namespace jfrw::jvm::processor

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_PROCESSOR_AARCH64_H_
