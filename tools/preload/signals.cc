#include "tools/preload/signals.h"

#include <link.h>

#include <atomic>

#include "base/libc.h"
#include "base/status.h"
#include "samplers/core/signal_route.h"
#include "tools/preload/interpose.h"

namespace jfrw::preload {
namespace {

constinit std::atomic<int> reserved{0};
// The child of a vfork shares this memory, but has handlers of its own.
constinit std::atomic<pid_t> reserved_in{0};

// The action that the program has set for the reserved signal, which
// sigaction() reports back to it.
constinit std::atomic<sighandler_t> program_handler{nullptr};
constinit std::atomic<int> program_flags{0};

// Until the program sets an SA_ONSTACK handler, no mask needs the system call
// in KeepsHandlerMasked().
constinit std::atomic<bool> has_alternate_handler{false};

void CallProgramHandler(int signal, siginfo_t* info, void* context) {
  const sighandler_t handler = program_handler.load();
  if (handler == SIG_DFL || handler == SIG_IGN) return;
  // Like the kernel, pass all three arguments whichever kind of handler it is.
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_sigaction(signal, info, context);
}

// Go's runtime without cgo sets handlers and thread pointers by system call,
// and dies when its handler gets a signal on a thread of ours.
bool ProgramNeedsLibraries() {
  const link_map* const program = internal::FirstLinkMap();
  if (program == nullptr) return true;
  for (const ElfW(Dyn)* entry = program->l_ld;
       entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) return true;
  }
  return false;
}

bool IsReserved(int signal) {
  return signal == reserved.load() && !in_own_code &&
         getpid() == reserved_in.load();
}

// A sample that lands in a handler on an alternate stack can overflow it.
int SetOtherAction(int signal, const struct sigaction* action,
                   struct sigaction* previous) {
  const int ours = reserved.load();
  const bool is_alternate =
      action != nullptr && (action->sa_flags & SA_ONSTACK) != 0;
  if (is_alternate && !in_own_code) has_alternate_handler.store(true);
  if (ours == 0 || !is_alternate)
    return Next().sigaction(signal, action, previous);
  struct sigaction masked = *action;
  sigaddset(&masked.sa_mask, ours);
  return Next().sigaction(signal, &masked, previous);
}

// Whether such a handler is restoring a mask that has the reserved signal.
bool KeepsHandlerMasked(int how, const sigset_t* set) {
  const int ours = reserved.load();
  stack_t stack{};
  return how == SIG_SETMASK && set != nullptr && ours != 0 &&
         has_alternate_handler.load() && sigismember(set, ours) == 1 &&
         sigaltstack(nullptr, &stack) == 0 &&
         (stack.ss_flags & SS_ONSTACK) != 0;
}

// A copy of a set, or of null, without the reserved signal.
class WithoutReserved {
 public:
  explicit WithoutReserved(const sigset_t* set) : given_(set) {
    const int signal = reserved.load();
    if (set == nullptr || signal == 0 || in_own_code) return;
    copy_ = *set;
    sigdelset(&copy_, signal);
    is_copy_ = true;
  }
  const sigset_t* get() const { return is_copy_ ? &copy_ : given_; }

 private:
  const sigset_t* given_;
  sigset_t copy_{};
  bool is_copy_ = false;
};

// It always asks for the previous mask, from which a sample that lands in the
// call learns that it was not held back. libunwind spends most of its time
// here.
[[gnu::always_inline]] inline int SetMask(decltype(&::sigprocmask) next,
                                          int how, const sigset_t* set,
                                          sigset_t* previous) {
  sigset_t unwanted;
  if (previous == nullptr) previous = &unwanted;
  if (KeepsHandlerMasked(how, set)) return next(how, set, previous);
  return next(how, WithoutReserved(set).get(), previous);
}

}  // namespace

absl::StatusOr<int> ReserveSignal(int wanted) {
  if (!ProgramNeedsLibraries()) {
    return absl::FailedPreconditionError(
        "a program that does not use the C library cannot be sampled; build a "
        "Go program with -ldflags=-linkmode=external");
  }
  // One below the agent's first choice, which may be in the same process.
  const int signal = wanted != 0 ? wanted : SIGRTMAX - 5;
  if (const int earlier = reserved.load(); earlier != 0 && earlier != signal) {
    return absl::InvalidArgumentError(
        "in a native program, wall goes with event=cpu and not with cpu-clock");
  }
  if (reserved.load() == 0) {
    // The sampler forwards signals that are not samples to the handler that it
    // replaces.
    struct sigaction relay{};
    struct sigaction previous{};
    relay.sa_sigaction = CallProgramHandler;
    relay.sa_flags = SA_SIGINFO;
    Next().sigaction(signal, &relay, &previous);
    program_handler.store(previous.sa_handler);
    program_flags.store(previous.sa_flags);
  }
  JFRW_RETURN_IF_ERROR(internal::ClaimSignal(signal).status());
  reserved_in.store(getpid());
  reserved.store(signal);
  UnblockReservedSignal();
  return signal;
}

void UnblockReservedSignal() {
  const int signal = reserved.load();
  if (signal == 0) return;
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  Next().pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

// NOLINTBEGIN(readability-*,bugprone-reserved-identifier): libc's names.

JFRW_INTERPOSE int sigaction(int signal, const struct sigaction* action,
                             struct sigaction* previous) noexcept {
  if (!IsReserved(signal)) return SetOtherAction(signal, action, previous);
  struct sigaction before{};
  before.sa_handler = program_handler.load();
  before.sa_flags = program_flags.load();
  if (action != nullptr) {
    program_handler.store(action->sa_handler);
    program_flags.store(action->sa_flags);
  }
  if (previous != nullptr) *previous = before;
  return 0;
}

JFRW_INTERPOSE sighandler_t signal(int number, sighandler_t handler) noexcept {
  return IsReserved(number) ? program_handler.exchange(handler)
                            : Next().signal(number, handler);
}

// What signal() is in a program compiled as strict C.
JFRW_INTERPOSE sighandler_t __sysv_signal(int number,
                                          sighandler_t handler) noexcept {
  return IsReserved(number) ? program_handler.exchange(handler)
                            : Next().sysv_signal(number, handler);
}

JFRW_INTERPOSE int pthread_sigmask(int how, const sigset_t* set,
                                   sigset_t* previous) noexcept {
  return SetMask(Next().pthread_sigmask, how, set, previous);
}

JFRW_INTERPOSE int sigprocmask(int how, const sigset_t* set,
                               sigset_t* previous) noexcept {
  return SetMask(Next().sigprocmask, how, set, previous);
}

// A thread that waits for any signal must not be handed a sample.

JFRW_INTERPOSE int signalfd(int fd, const sigset_t* set, int flags) noexcept {
  return Next().signalfd(fd, WithoutReserved(set).get(), flags);
}

JFRW_INTERPOSE int sigwait(const sigset_t* set, int* signal) {
  return Next().sigwait(WithoutReserved(set).get(), signal);
}

JFRW_INTERPOSE int sigwaitinfo(const sigset_t* set, siginfo_t* info) {
  return Next().sigwaitinfo(WithoutReserved(set).get(), info);
}

JFRW_INTERPOSE int sigtimedwait(const sigset_t* set, siginfo_t* info,
                                const timespec* timeout) {
  return Next().sigtimedwait(WithoutReserved(set).get(), info, timeout);
}

// NOLINTEND(readability-*,bugprone-reserved-identifier)

}  // namespace jfrw::preload
