#include "samplers/core/alternate_stacks.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

namespace jfrw::internal {
namespace {

// The kernel's own `struct sigaction`. libjsig, sanitizers and our preloaded
// library replace libc's function, and report other handlers than the real one.
struct KernelAction {
  bool operator==(const KernelAction&) const = default;

  sighandler_t handler = SIG_DFL;
  uint64_t flags = 0;
  uintptr_t restorer = 0;
  uint64_t mask = 0;
};

KernelAction Exchange(int signal, const KernelAction* action) {
  KernelAction previous;
  syscall(SYS_rt_sigaction, signal, action, &previous, sizeof previous.mask);
  return previous;
}

KernelAction WithBlocked(KernelAction action, int signal) {
  if (action.handler != SIG_DFL && action.handler != SIG_IGN &&
      (action.flags & SA_ONSTACK) != 0) {
    action.mask |= uint64_t{1} << (signal - 1);
  }
  return action;
}

}  // namespace

void BlockInAlternateStackHandlers(int signal) noexcept {
  for (int other = 1; other < NSIG; ++other) {
    KernelAction installed = Exchange(other, nullptr);
    KernelAction wanted = WithBlocked(installed, signal);
    // There is no compare-and-swap. If the host has changed the action since we
    // read it, put the host's back.
    while (wanted != installed) {
      const KernelAction replaced = Exchange(other, &wanted);
      if (replaced == installed) break;
      installed = wanted;
      wanted = WithBlocked(replaced, signal);
    }
  }
}

}  // namespace jfrw::internal
