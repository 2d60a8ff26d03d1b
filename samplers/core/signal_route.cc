#include "samplers/core/signal_route.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <chrono>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/keep_errno.h"
#include "base/status.h"
#include "base/thread.h"
#include "samplers/core/alternate_stacks.h"
#include "samplers/core/context.h"

namespace jfrw::internal {
namespace {

constexpr uint32_t kRouteCount = 1 << 18;

struct Cookie {
  uint64_t index : 18;
  uint64_t generation : 20;
  uint64_t tag : 26;
};

struct Route {
  static constexpr uint32_t kInUse = 1;                 // By a handler.
  static constexpr uint32_t kGenerationStep = 1 << 12;  // Leaves 20 bits.

  // Sequentially consistent, as are the values that receivers swap while the
  // route is not in use.
  std::atomic<uint32_t> state;
  // Expiries whose signal found no room on the stack. Guarded by kInUse.
  uint32_t skipped;
  std::atomic<SignalReceiver*> receiver;  // Null if the route is free.
};

// Zero pages cost nothing until they are touched. There is no mutex, because a
// forked child may start a sampler of its own.
constinit Route routes[kRouteCount] = {};
constinit std::atomic<uint64_t> descriptor_cookies[1 << 16] = {};
constinit std::atomic<uint32_t> first_free_route{0};
constinit std::atomic<const struct sigaction*> previous_actions[NSIG] = {};

// Distinguishes our signals from those of other timers, even another copy of
// jfrw's: two tables cannot overlap. The top bit keeps a cookie from being an
// address.
uint64_t CookieTag() {
  // Tables share a tag only if they are a multiple of 128 TiB apart.
  static_assert(sizeof routes == 1 << 22);
  constexpr uint64_t kTopBit = 1 << 25;
  return kTopBit |
         reinterpret_cast<uintptr_t>(routes) / sizeof routes % kTopBit;
}

// A lock that is free in a forked child, whoever held it in the parent.
class ClaimLock {
 public:
  ClaimLock() {
    const pid_t self = getpid();
    while (holder_.exchange(self) == self) {
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  }
  ClaimLock(const ClaimLock&) = delete;
  ClaimLock& operator=(const ClaimLock&) = delete;
  ~ClaimLock() { holder_.store(0); }

 private:
  static constinit inline std::atomic<pid_t> holder_{0};
};

void Forward(int signal, siginfo_t* info, void* context) {
  const struct sigaction* action = previous_actions[signal].load();
  if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) return;
  if ((action->sa_flags & SA_SIGINFO) != 0) {
    action->sa_sigaction(signal, info, context);
  } else {
    action->sa_handler(signal);
  }
}

// Our signal may have swallowed one that Go's runtime sent, and never sends
// again. The host did not ask for this call, so it must not see errno change.
[[gnu::noinline]] void ForwardMerged(int signal, siginfo_t* info,
                                     void* context) {
  const KeepErrno keep_errno;
  Forward(signal, info, context);
}

// Unblocks the faults that `now` blocks and `before` does not.
[[gnu::noinline]] void UnblockFaults(const sigset_t& now,
                                     const sigset_t& before) {
  sigset_t faults;
  sigemptyset(&faults);
  bool any = false;
  for (const int fault : kFaultSignals) {
    if (sigismember(&now, fault) <= sigismember(&before, fault)) continue;
    sigaddset(&faults, fault);
    any = true;
  }
  if (any) pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
}

// Out of line, so that Handle() itself needs next to no stack.
[[gnu::noinline]] void Deliver(Route& route, int overruns,
                               const ucontext_t& context) {
  SignalReceiver* const receiver = route.receiver.load();
  if (receiver == nullptr) return;
  const KeepErrno keep_errno;
  const ucontext_t* running = &context;
  while (const ucontext_t* const earlier = ContextOfHandlerEntry(*running)) {
    running = earlier;
  }
  // A walker takes the mask from the context that it is given, and may need
  // the faults that the other handler blocks. Returning restores the mask.
  if (running != &context)
    UnblockFaults(context.uc_sigmask, running->uc_sigmask);
  receiver->OnSignal({overruns, std::exchange(route.skipped, 0)}, *running);
}

// 0 for a signal that is neither a timer's nor a routed descriptor's.
[[gnu::always_inline]] inline uint64_t CookieOf(int signal,
                                                const siginfo_t& info) {
  if (info.si_code == SI_TIMER) return std::bit_cast<uint64_t>(info.si_value);
  const auto fd = static_cast<size_t>(info.si_fd);
  return IsDescriptorSignal(signal) && info.si_code == POLL_IN &&
                 fd < std::size(descriptor_cookies)
             ? descriptor_cookies[fd].load()
             : 0;
}

JFRW_SIGNAL_HANDLER void Handle(int signal, siginfo_t* info, void* context) {
  const auto cookie = std::bit_cast<Cookie>(CookieOf(signal, *info));
  if (cookie.tag != CookieTag()) return Forward(signal, info, context);
  const auto& interrupted = *static_cast<const ucontext_t*>(context);
  NoteAlternateStack(interrupted);
  const bool has_room = HasRoomForSample(interrupted);
  if (signal == SIGURG && info->si_code == POLL_IN && has_room)
    ForwardMerged(signal, info, context);
  const int overruns = info->si_code == SI_TIMER ? info->si_overrun : 0;
  Route& route = routes[cookie.index];
  uint32_t idle = cookie.generation * Route::kGenerationStep;
  if (!route.state.compare_exchange_strong(idle, idle | Route::kInUse)) return;
  if (has_room) {
    Deliver(route, overruns, interrupted);
  } else {
    route.skipped += 1U + overruns;
  }
  route.state.fetch_and(~Route::kInUse);
}

struct sigaction ActionOf(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action;
}

// A host that takes a signal with sigwait() or signalfd() has it blocked.
int FindFreeSignal() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  int free_but_blocked = 0;
  // The JDK and valgrind use the top few, and programs count up from SIGRTMIN.
  for (int signal = SIGRTMAX - 4; signal >= SIGRTMIN; --signal) {
    if (IsSignalOurs(signal)) return signal;
    if (ActionOf(signal).sa_handler != SIG_DFL) continue;
    if (sigismember(&blocked, signal) == 0) return signal;
    if (free_but_blocked == 0) free_but_blocked = signal;
  }
  return free_but_blocked;
}

bool IsUsable(int signal) {
  for (const int fault : kFaultSignals) {
    if (signal == fault) return false;
  }
  return (signal > 0 && signal < 32 && signal != SIGKILL && signal != SIGSTOP &&
          signal != SIGABRT) ||
         (signal >= SIGRTMIN && signal <= SIGRTMAX);
}

}  // namespace

bool IsSignalOurs(int signal) {
  return ActionOf(signal).sa_sigaction == Handle;
}

// It poses as a timer's, because exec discards those. Any other that was
// pending would kill the new program, which has no handler.
bool SendSignal(pid_t thread, int signal, sigval cookie) noexcept {
  siginfo_t info{};
  info.si_signo = signal;
  info.si_code = SI_TIMER;
  info.si_value = cookie;
  return syscall(SYS_rt_tgsigqueueinfo, getpid(), thread, signal, &info) == 0;
}

bool RouteDescriptor(int fd, sigval cookie) noexcept {
  if (std::cmp_greater_equal(fd, std::size(descriptor_cookies))) return false;
  descriptor_cookies[fd].store(std::bit_cast<uint64_t>(cookie));
  return true;
}

absl::StatusOr<int> ClaimSignal(int wanted) {
  const ClaimLock lock;
  const int signal = wanted != 0 ? wanted : FindFreeSignal();
  if (signal == 0) {
    return absl::ResourceExhaustedError(
        "every real-time signal has a handler; choose a signal to share");
  }
  if (!IsUsable(signal)) {
    return absl::InvalidArgumentError(
        absl::StrCat("signal ", signal, " cannot carry samples; choose from ",
                     SIGRTMIN, " to ", SIGRTMAX, ", or ", SIGPROF));
  }
  const struct sigaction previous = ActionOf(signal);
  if (previous.sa_sigaction == Handle) return signal;
  // That handler may forward to ours, which would then forward back.
  if (previous_actions[signal].load() != nullptr &&
      previous.sa_handler != SIG_DFL && previous.sa_handler != SIG_IGN) {
    return absl::FailedPreconditionError(
        absl::StrCat("another handler has taken signal ", signal,
                     " from us; choose another"));
  }
  previous_actions[signal].store(new struct sigaction(previous));

  struct sigaction ours{};
  ours.sa_sigaction = Handle;
  ours.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  // A handler that interrupted ours might never return to it.
  sigfillset(&ours.sa_mask);
  for (const int fault : kFaultSignals) sigdelset(&ours.sa_mask, fault);
  if (sigaction(signal, &ours, nullptr) != 0) {
    return SystemError(absl::StrCat("cannot handle signal ", signal));
  }
  return signal;
}

absl::StatusOr<sigval> SignalRoute::Open(SignalReceiver& receiver) {
  const uint32_t hint = first_free_route.load();
  for (uint32_t i = 0; i < kRouteCount; ++i) {
    const uint32_t index = (hint + i) % kRouteCount;
    Route& route = routes[index];
    SignalReceiver* none = nullptr;
    if (route.receiver.load() != nullptr ||
        !route.receiver.compare_exchange_strong(none, &receiver)) {
      continue;
    }
    uint32_t unchanged = hint;
    first_free_route.compare_exchange_strong(unchanged, index + 1);
    index_ = index;
    return std::bit_cast<sigval>(Cookie{
        index, route.state.load() / Route::kGenerationStep, CookieTag()});
  }
  return absl::ResourceExhaustedError(
      absl::StrCat("more than ", kRouteCount, " threads are being sampled"));
}

void SignalRoute::Close() noexcept {
  if (index_ == kClosed) return;
  routes[index_].state.fetch_add(Route::kGenerationStep);
  while ((routes[index_].state.load() & Route::kInUse) != 0)
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  routes[index_].skipped = 0;
  routes[index_].receiver.store(nullptr);
  if (index_ < first_free_route.load()) first_free_route.store(index_);
  index_ = kClosed;
}

}  // namespace jfrw::internal
