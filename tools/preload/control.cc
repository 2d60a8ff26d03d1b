#include "tools/preload/control.h"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <memory>
#include <optional>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/after_fork.h"
#include "base/owning_process.h"
#include "base/status.h"
#include "base/thread.h"
#include "base/wakeup.h"
#include "session/session.h"
#include "session/setup.h"
#include "tools/preload/interpose.h"
#include "tools/preload/latch.h"
#include "tools/preload/lineage.h"
#include "tools/preload/native_host.h"
#include "tools/preload/process_event.h"
#include "tools/preload/signals.h"
#include "tools/preload/threads.h"

namespace jfrw::preload {
namespace {

using internal::SteadyClock;
constexpr auto kNever = SteadyClock::time_point::max();

// Never destroyed, since any thread may be about to use it.
struct Control {
  const Lineage& lineage;
  const int attempt;
  const pid_t first_thread = internal::CurrentThreadId();
  const internal::OwningProcess process;
  std::atomic<pid_t> thread_id{0};
  NativeHost host;
  std::unique_ptr<session::Session> session;  // Control thread only.
  std::atomic<bool> has_bad_options{false};
  std::atomic<bool> has_successor{
      false};  // It was stopped for an exec or a pause.
  // Sequentially consistent: either a fork sees the session beginning, or the
  // control thread sees the fork.
  std::atomic<int> forks_under_way{0};
  std::atomic<bool> is_beginning{false};
  // Each of these opens on a failure too.
  Latch sampling;  // The program may go on.
  Latch wanted;    // A deferred session is to begin, or to end.
  Latch begun;
  Latch stop;
  Latch finished;
};

constinit std::atomic<Control*> current{nullptr};

Control* ControlOfThisProcess() {
  Control* const control = current.load();
  return control != nullptr && control->process.IsCurrent() ? control : nullptr;
}

// Returns false if the process ends, or the time is up, with nothing to write.
bool AwaitNeedForOutput(Control& control, SteadyClock::time_point deadline) {
  // Only polling notices a thread that pthread_create() did not start.
  std::chrono::milliseconds pause(100);
  while (true) {
    control.wanted.WaitUntil(std::min(deadline, SteadyClock::now() + pause));
    const bool is_wanted = control.wanted.is_open();
    if (control.stop.is_open() || SteadyClock::now() >= deadline)
      return control.session->NeedsToBegin(/*is_final=*/true);
    if (is_wanted || control.session->NeedsToBegin(/*is_final=*/false))
      return true;
    pause = std::min(2 * pause, std::chrono::milliseconds(2000));
  }
}

// A child that was forked meanwhile could inherit a lock that is held, such as
// that of a static variable's initialization.
absl::Status BeginBetweenForks(Control& control,
                               const session::Command& command) {
  for (control.is_beginning.store(true);
       control.forks_under_way.load() > 0 && !control.stop.is_open();
       control.is_beginning.store(true)) {
    control.is_beginning.store(false);
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  absl::Status status =
      internal::NoThrow([&] { return control.session->Begin(command); });
  if (status.ok()) {
    const absl::Status written = internal::NoThrow(
        [&] { return WriteProcessEvent(control.session->recorder()); });
    if (!written.ok())
      command.log(LogLevel::kWarning, internal::Explain(written));
  }
  control.is_beginning.store(false);
  return status;
}

// Returns false if the session must begin at once. Lock waits, allocations and
// other threads need all of it.
bool Defer(Control& control, const session::Options& options) {
  if (options.locks || options.wall || options.native_interval ||
      !IsOnlyProgramThread())
    return false;
  // Its first call reads the environment and opens a file, which must not
  // overlap the program's setenv() or close().
  internal::LocalTime(time(nullptr));
  return control.session
      ->SampleEarly(control.first_thread, [&control] { control.wanted.Open(); })
      .ok();
}

absl::Status Record(Control& control) {
  using IfEmpty = session::Session::IfEmpty;
  control.has_bad_options.store(true);
  JFRW_ASSIGN_OR_RETURN(const std::optional<Lineage::Role> role,
                        control.lineage.RoleHere(control.attempt));
  control.has_bad_options.store(false);
  if (!role) return absl::OkStatus();
  session::Command command{role->options};
  bool is_deferred = false;
  const absl::Status started = [&] {
    JFRW_ASSIGN_OR_RETURN(command.log,
                          session::OpenLog(role->options, /*at_launch=*/true));
    // Most wrappers, and most children between fork and exec, have no samples.
    JFRW_ASSIGN_OR_RETURN(
        control.session,
        session::Session::Prepare(
            command, control.host,
            role->is_owner ? IfEmpty::kLetReplace : IfEmpty::kRemove));
    is_deferred = !role->is_owner && Defer(control, role->options);
    return is_deferred ? absl::OkStatus() : BeginBetweenForks(control, command);
  }();
  control.has_bad_options.store(session::IsUsageError(started));
  if (!started.ok()) control.session.reset();
  JFRW_RETURN_IF_ERROR(started);
  const SteadyClock::time_point deadline = role->Deadline();
  control.sampling.Open();
  if (is_deferred) {
    if (!AwaitNeedForOutput(control, deadline)) return absl::OkStatus();
    // By now the number of stderr may be a file of data, which the log checks.
    if (const auto begun = BeginBetweenForks(control, command); !begun.ok()) {
      command.log(LogLevel::kError,
                  absl::StrCat(internal::Explain(begun),
                               "; running without a recording"));
      control.session.reset();
      return absl::OkStatus();
    }
  }
  control.begun.Open();
  control.stop.WaitUntil(deadline);
  control.stop.Open();
  if (const absl::Status status = control.session->Stop(); !status.ok())
    command.log(LogLevel::kError, internal::Explain(status));
  if (role->is_owner && control.has_successor.load() &&
      !control.session->IsEmpty()) {
    control.lineage.MakeWayForNextProgram(control.session->destination());
  }
  return absl::OkStatus();
}

void ReportAndReleaseWaiters(Control& control, const absl::Status& status) {
  if (control.has_bad_options.load()) {
    session::PrintLine(STDERR_FILENO, internal::Explain(status));
  } else if (!status.ok()) {
    session::ReportNoRecording(status);
  }
  control.stop.Open();
  control.sampling.Open();
  control.begun.Open();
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
  control->sampling.WaitUntil(deadline);
  UnblockReservedSignal();
  return *control;
}

void ExpectSuccessor() {
  Control* const control = ControlOfThisProcess();
  if (control != nullptr && !in_own_code) control->has_successor.store(true);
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

void RequestOutput() {
  const internal::KeepErrno keep_errno;
  if (Control* const control = ControlOfThisProcess()) control->wanted.Open();
}

void AwaitOutput(std::chrono::milliseconds timeout) {
  const internal::KeepErrno keep_errno;
  if (Control* const control = ControlOfThisProcess())
    control->begun.WaitUntil(SteadyClock::now() + timeout);
}

pid_t ForkUnlessBeginning() {
  Control* const control = ControlOfThisProcess();
  if (control == nullptr || in_own_code) return Next().fork();
  ++control->forks_under_way;
  {
    const internal::KeepErrno keep_errno;
    const auto deadline = SteadyClock::now() + kShortTimeout;
    while (control->is_beginning.load() && SteadyClock::now() < deadline)
      control->begun.WaitUntil(SteadyClock::now() +
                               std::chrono::milliseconds(1));
  }
  const pid_t child = Next().fork();
  --control->forks_under_way;
  return child;
}

bool FinishBeforeExec() {
  ExpectSuccessor();
  return FinishRecording(kShortTimeout);
}

bool FinishRecording(std::chrono::seconds timeout) {
  const internal::KeepErrno keep_errno;
  Control* const control = ControlOfThisProcess();
  // A handler that has interrupted our code would wait for itself.
  if (control == nullptr || in_own_code) return false;
  const bool was_running = control->stop.Open();
  control->wanted.Open();
  control->finished.WaitUntil(SteadyClock::now() + timeout);
  return was_running;
}

bool EndOwnThreads() {
  const auto deadline = SteadyClock::now() + kLongTimeout;
  ExpectSuccessor();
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
