#include "tools/preload/control.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <atomic>
#include <climits>
#include <memory>
#include <optional>

#include "base/owning_process.h"
#include "base/status.h"
#include "base/thread.h"
#include "base/wakeup.h"
#include "session/session.h"
#include "session/setup.h"
#include "tools/preload/interpose.h"
#include "tools/preload/lineage.h"
#include "tools/preload/native_host.h"
#include "tools/preload/signals.h"

namespace jfrw::preload {
namespace {

using internal::SteadyClock;
constexpr auto kNever = SteadyClock::time_point::max();

// Opens once, for any number of waiters. Async-signal-safe, and no
// cancellation point.
class Latch {
 public:
  // False if it was open already.
  bool Open() {
    const bool was_open = open_.exchange(1) != 0;
    syscall(SYS_futex, &open_, FUTEX_WAKE_PRIVATE, INT_MAX);
    return !was_open;
  }

  void WaitUntil(SteadyClock::time_point deadline) {
    const int64_t nanos = deadline.time_since_epoch().count();
    const timespec until{nanos / 1'000'000'000, nanos % 1'000'000'000};
    while (open_.load() == 0 && SteadyClock::now() < deadline) {
      syscall(SYS_futex, &open_, FUTEX_WAIT_BITSET_PRIVATE, 0, &until, nullptr,
              FUTEX_BITSET_MATCH_ANY);
    }
  }

 private:
  std::atomic<uint32_t> open_{0};
};

// Never destroyed, since any thread may be about to use it.
struct Control {
  const Lineage& lineage;
  const int attempt;
  const internal::OwningProcess process;
  std::atomic<pid_t> thread_id{0};
  NativeHost host;
  std::unique_ptr<session::Session> session;  // Control thread only.
  std::atomic<bool> has_bad_options{false};
  Latch started;  // Or failed to.
  Latch stop;
  Latch finished;
};

constinit std::atomic<Control*> current{nullptr};

Control* ControlOfThisProcess() {
  Control* const control = current.load();
  return control != nullptr && control->process.IsCurrent() ? control : nullptr;
}

absl::Status Record(Control& control) {
  control.has_bad_options.store(true);
  JFRW_ASSIGN_OR_RETURN(const std::optional<session::Options> options,
                        control.lineage.OptionsHere(control.attempt));
  control.has_bad_options.store(false);
  if (!options) return absl::OkStatus();
  LogFunction log;
  const absl::Status started = [&] {
    JFRW_ASSIGN_OR_RETURN(log, session::OpenLog(*options, /*at_launch=*/true));
    // Most wrappers, and most children between fork and exec, have no samples.
    JFRW_ASSIGN_OR_RETURN(
        control.session,
        session::Session::Start({*options, log}, control.host,
                                session::Session::IfEmpty::kLetReplace));
    return absl::OkStatus();
  }();
  control.has_bad_options.store(session::IsUsageError(started));
  JFRW_RETURN_IF_ERROR(started);
  control.started.Open();
  control.stop.WaitUntil(
      options->timeout ? SteadyClock::now() + *options->timeout : kNever);
  control.stop.Open();
  if (const absl::Status status = control.session->Stop(); !status.ok())
    log(LogLevel::kError, internal::Explain(status));
  return absl::OkStatus();
}

void ReportAndReleaseWaiters(Control& control, const absl::Status& status) {
  if (control.has_bad_options.load()) {
    session::PrintLine(STDERR_FILENO, internal::Explain(status));
  } else if (!status.ok()) {
    session::ReportNoRecording(status);
  }
  control.stop.Open();
  control.started.Open();
  control.finished.Open();
}

Control& Start(const Lineage& lineage, int attempt,
               SteadyClock::time_point deadline) {
  auto* const control = new Control{lineage, attempt};
  current.store(control);
  // Our threads must not take a signal that the program's have all blocked.
  const sigset_t blocked = internal::AllSignalsButFaults();
  sigset_t previous;
  Next().pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  auto thread = internal::StartThread("jfrw-control", [control] {
    control->thread_id.store(internal::CurrentThreadId());
    ReportAndReleaseWaiters(
        *control, internal::NoThrow([&] { return Record(*control); }));
  });
  Next().pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (thread.ok()) {
    thread->detach();
  } else {
    ReportAndReleaseWaiters(*control, thread.status());
  }
  control->started.WaitUntil(deadline);
  UnblockReservedSignal();
  return *control;
}

void StartAfter(const Control& earlier, int attempt) {
  const OwnCode own_code;
  internal::NoThrow([&] {
    Start(earlier.lineage, attempt, SteadyClock::now() + kShortTimeout);
  });
}

}  // namespace

void StartAtLoad() {
  const OwnCode own_code;
  const auto* const lineage = new Lineage(Lineage::FromEnvironment());
  const Control& control = Start(*lineage, 1, kNever);
  // Only the first process exits on bad options: a descendant's exit would
  // break a program that is already running.
  if (control.has_bad_options.load() && !lineage->inherited()) {
    Next()._exit(1);
  }
}

void StartInForkedChild() {
  if (const Control* const parent = current.load()) StartAfter(*parent, 1);
}

void StartAgain() {
  if (const Control* const last = ControlOfThisProcess())
    StartAfter(*last, last->attempt + 1);
}

bool FinishRecording(std::chrono::seconds timeout) {
  const internal::KeepErrno keep_errno;
  Control* const control = ControlOfThisProcess();
  // A handler that has interrupted our code would wait for itself.
  if (control == nullptr || in_own_code) return false;
  const bool was_running = control->stop.Open();
  control->finished.WaitUntil(SteadyClock::now() + timeout);
  return was_running;
}

bool EndOwnThreads() {
  const auto deadline = SteadyClock::now() + kLongTimeout;
  if (!FinishRecording(kLongTimeout)) return false;
  const pid_t last = current.load()->thread_id.load();
  while (internal::ThreadExists(last) && SteadyClock::now() < deadline)
    sched_yield();
  return true;
}

internal::ThreadRegistry* CurrentThreadRegistry() {
  const Control* const control = ControlOfThisProcess();
  return control != nullptr ? control->host.threads() : nullptr;
}

}  // namespace jfrw::preload
