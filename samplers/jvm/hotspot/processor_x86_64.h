#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_PROCESSOR_X86_64_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_PROCESSOR_X86_64_H_

#include <ucontext.h>

#include <bit>
#include <cstdint>
#include <optional>

#include "samplers/jvm/hotspot/vm_memory.h"
#include "samplers/native/registers.h"

namespace jfrw::jvm::processor {

// frame::interpreter_frame_locals_offset. JDK 9 added the mirror's slot.
constexpr int32_t LocalsSlot(int version) { return version == 8 ? -6 : -7; }

// frame::entry_frame_call_wrapper_offset, unless VMStructs has it.
inline constexpr std::optional<int32_t> kCallWrapperSlot;

// Whether the nmethod entry barrier anchors the frame of the method that it
// guards, at a pc without a PcDesc.
inline constexpr bool kEntryBarrierSetsAnchor = false;

// How far above its caller's stack pointer an interpreted frame can start.
inline constexpr uintptr_t kMostOverlap = 0;

// If the code at `pc` loads the stack pointer from a field of the thread, that
// field's offset. Only inside Guarded().
inline std::optional<int32_t> StackPointerField(uintptr_t pc) noexcept {
  // mov rsp, [r15 + field]
  if ((Load<uint32_t>(pc) & 0xFFFFFF) != 0xA78B49) return std::nullopt;
  return Load<int32_t>(pc + 3);
}

// The address in a colored pointer of generational ZGC. It starts just above
// the one bit that is set among 12 to 15.
constexpr uintptr_t WithoutColor(uintptr_t pointer) {
  return pointer >> (13 + std::countr_zero((pointer >> 12 & 0xF) | 0x8));
}

inline void PauseInSpinLoop() noexcept { __builtin_ia32_pause(); }

// The return address of an interrupted function that has no frame.
inline uintptr_t CallerOfLeaf(const ucontext_t& context) noexcept {
  return *reinterpret_cast<const uintptr_t*>(
      native::RegisterIn(context, native::kSp));
}

inline constexpr uint8_t kFirstArgument = 5;  // rdi, by its DWARF number.

// A setjmp() that saves no signal mask and makes no system call.
class Jump {
 public:
  // Returns false if Back() has ended `body`.
  template <typename Body>
  bool Around(const Body& body) noexcept {
    if (__builtin_setjmp(buffer_) != 0) return false;
    body();
    return true;
  }
  [[noreturn, gnu::noinline]] static void Back(Jump* jump) noexcept {
    __builtin_longjmp(jump->buffer_, 1);
  }

 private:
  void* buffer_[5];
};

}  // namespace jfrw::jvm::processor

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_PROCESSOR_X86_64_H_
