#include "samplers/wall/sampled_thread.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "clocks/posix_clock.h"
#include "clocks/thread_cpu_clock.h"

namespace jfrw::internal {
namespace {

using State = TaskFiles::Activity::State;
using namespace std::chrono_literals;

// A thread that runs for this long with the signal pending has blocked it.
constexpr int64_t kMaxSignalDelay = 10'000'000;
// From the end of a handler until the thread is asleep again.
constexpr int64_t kMaxCpuToResume = 200'000;

bool IsSame(const Thread& a, const Thread& b) {
  return a.id == b.id && a.os_id == b.os_id && a.name == b.name &&
         a.group == b.group && a.is_virtual == b.is_virtual;
}

size_t BytesOf(const Thread& thread) {
  return sizeof(OwnedThread) + thread.name.size() + thread.group.size();
}

}  // namespace

SampledThread::~SampledThread() {
  route_.Close();
  ForgetWait();
}

std::optional<int64_t> SampledThread::ReadCpu() const {
  const auto cpu = ThreadCpuClock::OfKernelThread(thread_.id()).Read();
  return cpu ? std::optional(cpu->count()) : std::nullopt;
}

Thread SampledThread::OwnIdentity() const {
  const OwnedThread* const given = thread_.given_identity();
  return given != nullptr
             ? given->get()
             : Thread{.name = kernel_name_.view(), .os_id = thread_.id()};
}

// Most threads are named just after they start.
void SampledThread::RefreshName(const TaskFiles& files, int64_t tick_number) {
  constexpr uint8_t kEagerReads = 3;
  if (tick_number < name_due_) return;
  if (thread_.given_identity() != nullptr && name_reads_ > 0) return;
  KernelThreadName name = kernel_name_;
  files.ReadName(thread_.id(), name);
  if (name_reads_ == kEagerReads && name.view() != kernel_name_.view() &&
      waiting_cpu_ == kNoWait)
    WriteWait();
  kernel_name_ = name;
  name_reads_ = std::min<uint8_t>(name_reads_ + 1, kEagerReads);
  name_due_ = tick_number +
              (name_reads_ < kEagerReads ? 1 : 1s / tools_.samples.interval());
}

void SampledThread::ExtendWait(Tick tick) {
  if (waiting_cpu_ == kNoWait || tick.number <= counted_) return;
  if (wait_.run.count == 0) {
    const auto earlier =
        (tick.number - counted_ - 1) * tools_.samples.interval();
    wait_.run.first = tick.time - tools_.recorder.clock().ToTicks(earlier);
    wait_.run.first = std::max(wait_.run.first, wait_.run.last);
  }
  wait_.run.count += tick.number - std::exchange(counted_, tick.number);
  wait_.run.last = tick.time;
}

void SampledThread::Sample(Tick tick, int64_t cpu, const TaskFiles& files) {
  waiting_cpu_ = kNoWait;
  if (tick.number <= counted_) return;
  RefreshName(files, tick.number);
  TaskFiles::Activity activity;
  for (int tries = 0; tries < 3; ++tries) {
    const std::optional<int64_t> again = ReadCpu();
    if (!again) return;
    // The clock of a thread that is on a processor moves between any two reads.
    if (std::exchange(cpu, *again) != *again && ReadCpu() != cpu) {
      activity.state = State::kRunnable;
      break;
    }
    activity = files.ActivityOf(thread_.id());
    if (activity.state == State::kExited) {
      counted_ = tick.number;
      return;
    }
    if (activity.state != State::kSleeping) break;
    const Look look = SampleSleeping(activity, tick, cpu, files);
    if (look == Look::kSampled) return WriteUndelivered();
    if (look == Look::kNeedsSignal) break;
    activity.state = State::kRunnable;
  }
  WriteWait();
  Signal(tick.number - std::exchange(counted_, tick.number), cpu,
         activity.state == State::kSleeping, files);
}

SampledThread::Look SampledThread::SampleSleeping(
    const TaskFiles::Activity& activity, Tick tick, int64_t cpu,
    const TaskFiles& files) {
  const pid_t id = thread_.id();
  const StackBuffers::Loan loan(tools_.buffers);
  std::optional<WalkResult> walk;
  // Only the thread itself can read what SetCurrentThread() was given.
  if (activity.place && !loan.frames().empty() && !thread_.HasSetIdentity())
    walk = tools_.walker->WalkSleeping(*activity.place, loan.frames());
  if (!walk && !activity.waits_for_signals && tools_.signal_is_ours.load() &&
      !files.HasBlocked(id, tools_.signal))
    return Look::kNeedsSignal;
  const TraceContext context = tools_.recorder.writes_trace_context()
                                   ? TraceContextOf(id)
                                   : TraceContext();
  Thread thread = OwnIdentity();
  const std::optional<std::string> name =
      activity.place ? thread_.NewName(*activity.place, thread) : std::nullopt;
  if (name) thread.name = *name;
  const int64_t now = tools_.recorder.clock().Now();
  if (ReadCpu() != cpu) return Look::kWoke;

  const auto frames = loan.frames().first(
      walk ? std::min(walk->depth, loan.frames().size()) : 0);
  const bool failed = !walk || walk->failed;
  const int64_t count = tick.number - counted_;
  RetainedStack stack = tools_.recorder.RetainStack(frames);
  if ((stack || frames.empty()) &&
      OpenWait({std::move(stack), failed, thread, context}, cpu)) {
    if (wait_.run.count == 0) wait_.run.last = now;
    ExtendWait({tick.number, now});
    return Look::kSampled;
  }
  // Without room to remember the wait, each tick costs a walk and an event.
  WriteWait();
  counted_ = tick.number;
  tools_.samples.Write(
      {.count = count,
       .first = now,
       .last = now,
       .is_waiting = true,
       .failed = failed},
      {.stack = frames, .thread = &thread, .context = &context});
  return Look::kSampled;
}

void SampledThread::SampleSelf(Tick tick, int64_t cpu) {
  if (name_reads_ == 0) {
    kernel_name_.ReadCurrent();
    name_reads_ = 1;
  }
  const int64_t interval = tools_.samples.interval().count();
  const int64_t running =
      std::min((cpu - cpu_at_signal_) / interval, tick.number - counted_);
  if (running > 0) {
    const Thread thread = OwnIdentity();
    tools_.samples.Write({.count = running}, {.thread = &thread});
    cpu_at_signal_ += running * interval;
    counted_ += running;
  }
  waiting_cpu_ = cpu;
  ExtendWait(tick);
  waiting_cpu_ = kNoWait;
}

bool SampledThread::OpenWait(Place place, int64_t cpu) {
  const bool has_own_identity = IsSame(place.thread, OwnIdentity());
  const bool is_same =
      place.stack.handle().value == wait_.stack.handle().value &&
      place.failed == wait_.run.failed &&
      (wait_.identity ? IsSame(wait_.identity->get(), place.thread)
                      : has_own_identity) &&
      (wait_.context ? *wait_.context == place.context : place.context.empty());
  if (!is_same) {
    WriteWait();
    ForgetWait();
    if (!has_own_identity) {
      auto identity = std::make_unique<OwnedThread>(place.thread);
      if (!tools_.account.TryReserve(BytesOf(identity->get()))) return false;
      wait_.identity = std::move(identity);
    }
    if (!place.context.empty()) {
      auto context = std::make_unique<TraceContext>(place.context);
      if (!tools_.account.TryReserve(sizeof(TraceContext))) return false;
      wait_.context = std::move(context);
      // The span may end before the wait is written.
      RecordedTraces(tools_.recorder).Add(place.context.trace_id_low());
    }
    wait_.stack = std::move(place.stack);
    wait_.run.failed = place.failed;
  }
  waiting_cpu_ = cpu;
  return true;
}

void SampledThread::ForgetWait() {
  if (wait_.identity) tools_.account.Release(BytesOf(wait_.identity->get()));
  if (wait_.context) tools_.account.Release(sizeof(TraceContext));
  wait_ = {};
}

void SampledThread::WriteWait() {
  if (wait_.run.count == 0) return;
  const Thread thread = wait_.identity ? wait_.identity->get() : OwnIdentity();
  tools_.samples.Write(wait_.run, {.stack_handle = wait_.stack.handle(),
                                   .thread = &thread,
                                   .context = wait_.context.get()});
  wait_.run.count = 0;
}

void SampledThread::Write() {
  WriteWait();
  WriteUndelivered();
}

void SampledThread::WriteBeforeLeaving(int64_t counted) {
  if (name_reads_ == 0) kernel_name_.ReadCurrent();
  Write();
  waiting_cpu_ = kNoWait;
  if (counted <= counted_) return;
  const Thread thread = OwnIdentity();
  tools_.samples.Write(
      {.count = counted - std::exchange(counted_, counted), .failed = true},
      {.thread = &thread});
}

void SampledThread::WriteUndelivered() {
  const int64_t count = undelivered_.exchange(0);
  if (count == 0) return;
  const Thread thread = OwnIdentity();
  tools_.samples.Write(
      {.count = count, .is_waiting = was_sleeping_.load(), .failed = true},
      {.thread = &thread});
}

void SampledThread::Signal(int64_t count, int64_t cpu, bool is_sleeping,
                           const TaskFiles& files) {
  // A thread that waits for a processor takes the signal when it gets one, with
  // the stack that it had all along. One that has run since has blocked it, or
  // the signal has missed our handler.
  if (is_signal_pending_.load() &&
      (is_sleeping || cpu - cpu_at_signal_ > kMaxSignalDelay)) {
    if (cpu - cpu_at_signal_ > kMaxSignalDelay) WriteUndelivered();
    if (!files.HasPending(thread_.id(), tools_.signal))
      is_signal_pending_.store(false);
  }
  was_sleeping_.store(is_sleeping);
  undelivered_ += count;
  // Real-time signals would queue up.
  if (is_signal_pending_.exchange(true)) return;
  cpu_at_signal_ = cpu;
  if (cookie_.sival_ptr == nullptr)
    cookie_ = route_.Open(*this).value_or(sigval{});
  if (is_sleeping) tools_.handoffs.Offer(thread_.id());
  if (cookie_.sival_ptr != nullptr && tools_.signal_is_ours.load() &&
      SendSignal(thread_.id(), tools_.signal, cookie_))
    return tools_.samples.CountSignal();
  is_signal_pending_.store(false);
  WriteUndelivered();
}

void SampledThread::OnSignal(Expiries /*expiries*/,
                             const ucontext_t& context) noexcept {
  is_signal_pending_.store(false);
  const int64_t count = undelivered_.exchange(0);
  if (count == 0) return;
  const std::optional<InterruptedCall> call = InterruptedCallOf(context);
  thread_.WithIdentity(context, [&](const Thread& thread) {
    const StackBuffers::Loan loan(tools_.buffers);
    // If the signal was blocked, this is not where the time went.
    const bool is_late = IsAtUnmask(context, tools_.signal);
    const WalkResult walk = is_late || loan.frames().empty()
                                ? WalkResult{.failed = true}
                                : tools_.walker->Walk(context, loan.frames());
    const auto frames =
        loan.frames().first(std::min(walk.depth, loan.frames().size()));
    tools_.samples.Write({.count = count,
                          .is_waiting = call || was_sleeping_.load(),
                          .failed = walk.failed},
                         {.stack = frames,
                          .thread = &thread,
                          .from_signal = true,
                          .context = &CurrentTraceContext()});
    if (!call) return;
    tools_.handoffs.Fill(thread_.id(), [&](Handoff& handoff) {
      handoff.SetThread(thread);
      handoff.stack = tools_.recorder.RetainStack(frames);
      handoff.failed = walk.failed || !handoff.stack;
      handoff.call = *call;
      handoff.sp = StackPointerOf(context);
      handoff.cpu = ReadNanos(CLOCK_THREAD_CPUTIME_ID);
    });
  });
}

void SampledThread::Adopt(Handoff& handoff, const TaskFiles& files) {
  const std::optional<int64_t> cpu = ReadCpu();
  if (!cpu || *cpu - handoff.cpu > kMaxCpuToResume) return;
  const TaskFiles::Activity activity = files.ActivityOf(thread_.id());
  if (activity.state != State::kSleeping ||
      (activity.place && (activity.place->sp != handoff.sp ||
                          activity.place->pc != handoff.call.return_address)))
    return;
  const TraceContext context = TraceContextOf(thread_.id());
  const int64_t now = tools_.recorder.clock().Now();
  if (ReadCpu() != cpu) return;
  // It may have gone on to another wait, after EINTR even at the same depth. It
  // has not if the signal before found the same stack.
  const bool is_certain =
      (handoff.call.restarts && activity.place) ||
      handoff.stack.handle().value == wait_.stack.handle().value;
  if (OpenWait(
          {std::move(handoff.stack), handoff.failed, handoff.thread, context},
          *cpu))
    wait_.run.last = now;
  if (!is_certain) waiting_cpu_ = kNoWait;
}

}  // namespace jfrw::internal
