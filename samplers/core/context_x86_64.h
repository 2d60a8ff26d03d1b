#ifndef JFRW_SAMPLERS_CORE_CONTEXT_X86_64_H_
#define JFRW_SAMPLERS_CORE_CONTEXT_X86_64_H_

#include <ucontext.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <optional>

#include "samplers/core/interrupted_call.h"
#include "samplers/readable.h"

// For a function that the kernel calls. It leaves the stack aligned, but some
// sandboxes do not.
#define JFRW_SIGNAL_HANDLER [[gnu::force_align_arg_pointer]]

namespace jfrw::internal {

// Whether `signal` arrived just as rt_sigprocmask() unblocked it. `syscall`
// leaves the return address in rcx, and the arguments in their registers.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] inline bool IsAtUnmask(
    const ucontext_t& context, int signal) noexcept {
  const greg_t* const registers = context.uc_mcontext.gregs;
  constexpr greg_t kKernelMaskBytes = 8;
  const auto how = static_cast<int>(registers[REG_RDI]);
  if (registers[REG_RCX] != registers[REG_RIP] || registers[REG_RAX] != 0 ||
      registers[REG_R10] != kKernelMaskBytes ||
      (how != SIG_UNBLOCK && how != SIG_SETMASK)) {
    return false;
  }
  // A timer that expires during the call is delivered here too. Only the
  // previous mask, if the caller asked for it, tells the two apart.
  const uintptr_t previous = registers[REG_RDX];
  return previous % kKernelMaskBytes != 0 || !IsReadable(previous) ||
         (*reinterpret_cast<const uint64_t*>(previous) >> (signal - 1) & 1) !=
             0;
}

inline uintptr_t StackPointerOf(const ucontext_t& context) noexcept {
  return context.uc_mcontext.gregs[REG_RSP];
}

inline uintptr_t ProgramCounterOf(const ucontext_t& context) noexcept {
  return context.uc_mcontext.gregs[REG_RIP];
}

inline uintptr_t FramePointerOf(const ucontext_t& context) noexcept {
  return context.uc_mcontext.gregs[REG_RBP];
}

// The stack that the kernel takes to deliver a signal, with AVX-512's state.
[[gnu::always_inline]] inline uintptr_t SignalFrameBytes(
    const ucontext_t& /*context*/) noexcept {
  return 4 << 10;
}

// `syscall` leaves its return address in rcx. To restart a call, the kernel
// moves back over that instruction.
inline std::optional<InterruptedCall> InterruptedCallOf(
    const ucontext_t& context) noexcept {
  const greg_t* const registers = context.uc_mcontext.gregs;
  constexpr greg_t kSyscallBytes = 2;
  const auto after = static_cast<uintptr_t>(registers[REG_RCX]);
  if (registers[REG_RCX] == registers[REG_RIP] + kSyscallBytes)
    return InterruptedCall{after, true};
  if (registers[REG_RCX] == registers[REG_RIP] && registers[REG_RAX] == -EINTR)
    return InterruptedCall{after, false};
  return std::nullopt;
}

// With two signals pending, the kernel sets up the handler of one and then
// interrupts it with the other before its first instruction. If `context` is at
// such an entry, returns the context that the first signal interrupted, and
// otherwise null. The kernel's rt_sigframe is a return address, the context and
// the siginfo, and the handler's arguments point into it.
[[gnu::no_sanitize_address]] inline const ucontext_t* ContextOfHandlerEntry(
    const ucontext_t& context) noexcept {
  const greg_t* const registers = context.uc_mcontext.gregs;
  constexpr uintptr_t kKernelContextBytes = 304;
  const uintptr_t frame = StackPointerOf(context) + sizeof(uintptr_t);
  if (registers[REG_RAX] != 0 || registers[REG_RDI] <= 0 ||
      registers[REG_RDI] >= NSIG ||
      static_cast<uintptr_t>(registers[REG_RDX]) != frame ||
      static_cast<uintptr_t>(registers[REG_RSI]) !=
          frame + kKernelContextBytes) {
    return nullptr;
  }
  const auto* const earlier = reinterpret_cast<const ucontext_t*>(frame);
  // The floating-point state follows the siginfo, after some padding.
  const uintptr_t gap =
      reinterpret_cast<uintptr_t>(earlier->uc_mcontext.fpregs) - frame -
      kKernelContextBytes - sizeof(siginfo_t);
  return gap < 256 ? earlier : nullptr;
}

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_CONTEXT_X86_64_H_
