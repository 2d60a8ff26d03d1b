#ifndef JFRW_SAMPLERS_CORE_CONTEXT_AARCH64_H_
#define JFRW_SAMPLERS_CORE_CONTEXT_AARCH64_H_

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/keep_errno.h"
#include "samplers/core/interrupted_call.h"
#include "samplers/readable.h"

// For a function that the kernel calls.
#define JFRW_SIGNAL_HANDLER

namespace jfrw::internal {

inline constexpr uint32_t kSupervisorCall = 0xD4000001;  // svc #0

// Whether `signal` arrived just as rt_sigprocmask() unblocked it. `svc` leaves
// the call's number in x8 and all arguments but the first, which is `how`.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] inline bool IsAtUnmask(
    const ucontext_t& context, int signal) noexcept {
  const auto* const x = context.uc_mcontext.regs;
  constexpr uint64_t kKernelMaskBytes = 8;
  if (x[8] != SYS_rt_sigprocmask || x[0] != 0 || x[1] == 0 ||
      x[3] != kKernelMaskBytes ||
      !HoldsWord(context.uc_mcontext.pc - 4, kSupervisorCall)) {
    return false;
  }
  using Mask [[gnu::may_alias]] = uint64_t;
  // A timer that expires during the call is delivered here too. The previous
  // mask, if the caller asked for it, tells the two apart.
  if (x[2] % kKernelMaskBytes == 0 && IsReadable(x[2]))
    return (*reinterpret_cast<const Mask*>(x[2]) >> (signal - 1) & 1) != 0;
  if (x[1] % kKernelMaskBytes != 0 || !IsReadable(x[1])) return true;
  // Only SIG_BLOCK leaves the given signals blocked along with others.
  const uint64_t given = *reinterpret_cast<const Mask*>(x[1]);
  const uint64_t now = *reinterpret_cast<const Mask*>(&context.uc_sigmask);
  return (given & ~now) != 0 || given == now;
}

inline uintptr_t StackPointerOf(const ucontext_t& context) noexcept {
  return context.uc_mcontext.sp;
}

inline uintptr_t ProgramCounterOf(const ucontext_t& context) noexcept {
  return context.uc_mcontext.pc;
}

inline uintptr_t FramePointerOf(const ucontext_t& context) noexcept {
  return context.uc_mcontext.regs[29];
}

// The stack that the kernel took to deliver this signal. Records of further
// state follow the registers. Those that do not fit in the context, such as
// long SVE vectors, are in a block whose size an `extra_context` record gives.
[[gnu::always_inline, gnu::no_sanitize_address]] inline uintptr_t
SignalFrameBytes(const ucontext_t& context) noexcept {
  constexpr uint32_t kExtraMagic = 0x45585401;
  constexpr uintptr_t kFixedBytes = sizeof(siginfo_t) + sizeof context + 16;
  constexpr size_t kWords = sizeof context.uc_mcontext.__reserved / 4;
  using Word [[gnu::may_alias]] = uint32_t;
  const auto* const words =
      reinterpret_cast<const Word*>(context.uc_mcontext.__reserved);
  // A record starts with its magic number and its size.
  for (size_t i = 0; i + 4 < kWords && words[i + 1] >= 16;
       i += words[i + 1] / 4) {
    if (words[i] == kExtraMagic) return kFixedBytes + words[i + 4];
  }
  return kFixedBytes;
}

// To restart a call, the kernel moves back to its `svc`. No register tells that
// from a thread that was about to make the call.
inline std::optional<InterruptedCall> InterruptedCallOf(
    const ucontext_t& context) noexcept {
  const uintptr_t pc = context.uc_mcontext.pc;
  if (static_cast<int64_t>(context.uc_mcontext.regs[0]) == -EINTR &&
      HoldsWord(pc - 4, kSupervisorCall)) {
    return InterruptedCall{pc, false};
  }
  if (HoldsWord(pc, kSupervisorCall)) return InterruptedCall{pc + 4, true};
  return std::nullopt;
}

// With two signals pending, the kernel sets up the handler of one and then
// interrupts it with the other before its first instruction. If `context` is at
// such an entry, returns the context that the first signal interrupted, and
// otherwise null. The kernel's rt_sigframe is the siginfo and the context. x29
// points above it, and x30 to code that calls rt_sigreturn().
[[gnu::no_sanitize_address]] inline const ucontext_t* ContextOfHandlerEntry(
    const ucontext_t& context) noexcept {
  constexpr uint32_t kLoadSigreturnNumber = 0xD2801168;  // mov x8, #139
  constexpr uintptr_t kLargestFrame = 256 << 10;
  const auto* const x = context.uc_mcontext.regs;
  const uintptr_t frame = StackPointerOf(context) + sizeof(siginfo_t);
  if (x[0] == 0 || x[0] >= NSIG ||
      x[29] - frame - sizeof context > kLargestFrame ||
      !HoldsWord(x[30], kLoadSigreturnNumber)) {
    return nullptr;
  }
  // A handler that needs no stack keeps those registers while it runs.
  const KeepErrno keep_errno;
  uintptr_t action[4] = {};  // The kernel's, which starts with the handler.
  syscall(SYS_rt_sigaction, x[0], nullptr, action, sizeof(uint64_t));
  return action[0] == ProgramCounterOf(context)
             ? reinterpret_cast<const ucontext_t*>(frame)
             : nullptr;
}

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_CONTEXT_AARCH64_H_
