#ifndef JFRW_SAMPLERS_CPU_CONTEXT_X86_64_H_
#define JFRW_SAMPLERS_CPU_CONTEXT_X86_64_H_

#include <ucontext.h>

#include <csignal>

namespace jfrw::internal {

// Whether a signal arrived just as rt_sigprocmask() unblocked it. `syscall`
// leaves the return address in rcx, and the arguments in their registers.
inline bool IsAtUnmask(const ucontext_t& context) noexcept {
  const greg_t* const registers = context.uc_mcontext.gregs;
  constexpr greg_t kKernelMaskBytes = 8;
  const auto how = static_cast<int>(registers[REG_RDI]);
  return registers[REG_RCX] == registers[REG_RIP] && registers[REG_RAX] == 0 &&
         registers[REG_R10] == kKernelMaskBytes &&
         (how == SIG_UNBLOCK || how == SIG_SETMASK);
}

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_CONTEXT_X86_64_H_
