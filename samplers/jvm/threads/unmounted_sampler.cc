#include "samplers/jvm/threads/unmounted_sampler.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/thread.h"
#include "clocks/posix_clock.h"
#include "samplers/core/pacing.h"
#include "samplers/jvm/threads/java_threads.h"
#include "samplers/jvm/threads/virtual_identity.h"
#include "samplers/jvm/threads/virtual_thread_list.h"

namespace jfrw::jvm {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

constexpr char kThreadName[] = "jfrw-vthreads";
constexpr auto kScanPeriod = 5s;
constexpr int kScansPerSum = 6;

// No real thread has that id, and JavaScript can still hold it.
constexpr Thread kUntrackedThreads{.name = "[unmounted virtual threads]",
                                   .id = int64_t{1} << 52,
                                   .group = kVirtualGroup,
                                   .is_virtual = true};

uint64_t Mix(uint64_t value) {
  for (int round = 0; round < 2; ++round)
    value = (value ^ value >> 31) * 0x9E3779B97F4A7C15;
  return value ^ value >> 31;
}

}  // namespace

UnmountedSampler::UnmountedSampler(
    const Vm& vm, std::shared_ptr<internal::SamplerContext> context,
    std::shared_ptr<internal::WallSamples> samples,
    std::shared_ptr<UnmountedStacks> stacks)
    : vm_(vm),
      context_(std::move(context)),
      samples_(std::move(samples)),
      stacks_(std::move(stacks)),
      interval_(samples_->interval().count()),
      seed_(Mix(internal::ReadNanos(CLOCK_MONOTONIC))),
      waits_(recorder()),
      first_mounts_(vm) {}

absl::Status UnmountedSampler::Subscribe(
    const std::shared_ptr<UnmountedSampler>& self) {
  if (self->is_stopping_) return absl::OkStatus();
  absl::StatusOr<Undo> events = EnableSwitchListener(self->vm_);
  if (absl::IsUnimplemented(events.status())) return absl::OkStatus();
  JFRW_ASSIGN_OR_RETURN(self->events_, std::move(events));
  JFRW_RETURN_IF_ERROR(self->waits_.Start());
  JFRW_ASSIGN_OR_RETURN(jvmtiEnv* const jvmti,
                        AddSwitchListener(self->vm_, self));
  JFRW_ASSIGN_OR_RETURN(self->sweeper_,
                        internal::StartThread(kThreadName, [self, jvmti] {
                          self->RunSweeper(jvmti);
                        }));
  const auto on_flush = [sampler = self.get()](FlushReason reason) {
    // The writer thread must not wait for the JVM.
    if (reason != FlushReason::kPeriod && reason != FlushReason::kChunkEnd)
      sampler->AwaitSweep(/*is_last=*/false);
  };
  JFRW_ASSIGN_OR_RETURN(self->on_flush_, self->recorder().OnFlush(on_flush));
  return absl::OkStatus();
}

void UnmountedSampler::Stop() noexcept {
  internal::NoThrow([&] {
    on_flush_ = {};
    if (sweeper_.joinable()) {
      waits_.Finish();
      // Threads that are mounted meanwhile still write their own waits.
      is_abandoned_.store(!AwaitSweep(/*is_last=*/true));
      is_abandoned_.load() ? sweeper_.detach() : sweeper_.join();
    } else if (std::exchange(is_stopping_, true)) {
      return;
    }
    RemoveSwitchListener(*this);
    events_ = {};
    if (summed_.load() == 0) return;
    recorder().Log(
        LogLevel::kWarning,
        absl::StrCat(summed_.load(), " wall-clock samples are under ",
                     std::string(kUntrackedThreads.name),
                     ", with no stack; raise memlimit"));
  });
}

internal::SamplerStatistics UnmountedSampler::statistics() const {
  const uint64_t written = written_.load();
  return {written,
          absl::StrCat(written, " samples of unmounted virtual threads")};
}

UnmountedSampler::Run UnmountedSampler::SamplesIn(UnmountedWaits::Wait wait,
                                                  int64_t java_id) const {
  if (wait.end <= wait.start) return {.count = 0};
  const auto phase = static_cast<int64_t>(
      static_cast<__uint128_t>(Mix(seed_ + java_id)) * interval_ >> 64);
  const int64_t last = wait.end - (wait.end + phase) % interval_;
  if (last <= wait.start) return {.count = 0};
  const int64_t earlier = (last - wait.start - 1) / interval_;
  return {
      .count = earlier + 1, .first = last - earlier * interval_, .last = last};
}

void UnmountedSampler::Write(Run run, CommitOptions options) {
  const Clock& clock = recorder().clock();
  const int64_t now = internal::ReadNanos(CLOCK_MONOTONIC);
  const int64_t now_in_ticks = clock.Now();
  for (int64_t* const time : {&run.first, &run.last})
    *time = now_in_ticks - clock.ToTicks(std::chrono::nanoseconds(now - *time));
  run.is_waiting = true;
  written_.fetch_add(run.count, std::memory_order_relaxed);
  for (int64_t left = run.count; left > 0; left -= run.count) {
    run.count = std::min<int64_t>(left, INT32_MAX);
    samples_->Write(run, options);
  }
}

void UnmountedSampler::Write(Run run, const RetainedStack& stack,
                             CommitOptions options) {
  run.failed = !stack;
  options.stack_handle = stack.handle();
  if (!stack) options.stack = UnmountedStacks::NotKept();
  Write(run, options);
}

void UnmountedSampler::OnMount(const Switch& event, bool is_first,
                               absl::FunctionRef<void()> take_over) {
  if (is_first) {
    take_over();
    const int64_t wait = first_mounts_.WaitOf(event.java_id);
    if (wait == 0) return;
    const int64_t now = waits_.Now();
    const Run run = SamplesIn({now - wait, now}, event.java_id);
    if (run.count != 0) Write(run, {.stack = UnmountedStacks::NotYetRun()});
    return;
  }
  // First, so that the sweeper claims nothing once the saved context is gone.
  const Run run = SamplesIn(waits_.Mount(event), event.java_id);
  take_over();
  // A crowd's frames would overflow the buffers, where handles fit.
  if (run.count != 0) Write(run, stacks_->TakeOwn(recorder()), {});
}

void UnmountedSampler::WriteTracked(JNIEnv* jni,
                                    std::chrono::nanoseconds least) {
  const auto write = [&](jthread thread, UnmountedWaits::Claim claim) {
    internal::LetWriterDrain(++visited_);
    PollIfDue(jni);
    const std::optional<RetainedStack> stack =
        stacks_->Take(jni, thread, recorder());
    // Without room for its stack, the thread takes that again when it resumes.
    if (!stack || (!*stack && least != 0ns)) return;
    VirtualIdentity identity;
    identity.Read(jni, thread, IdOfThread(jni, thread));
    const int64_t id = identity.get().id;
    const TraceContext context = UnmountedContextOf(id);
    const Run run = SamplesIn(claim().value_or(UnmountedWaits::Wait{}), id);
    if (run.count != 0)
      Write(run, *stack, {.thread = &identity.get(), .context = &context});
  };
  waits_.ForEachTracked(jni, least.count(), write);
}

void UnmountedSampler::WriteUntracked(bool all) {
  const UnmountedWaits::Sum sum = waits_.SumUntracked(all);
  sum_remainder_ += sum.time;
  const auto count = static_cast<int64_t>(sum_remainder_ / interval_);
  sum_remainder_ %= interval_;
  if (count == 0) return;
  summed_ += count;
  Write({count, sum.bounds.start, sum.bounds.end}, {},
        {.thread = &kUntrackedThreads});
}

void UnmountedSampler::PollIfDue(JNIEnv* jni) {
  const auto now = SteadyClock::now();
  if (now < next_poll_) return;
  first_mounts_.Poll(jni);
  next_poll_ = now + std::clamp<std::chrono::nanoseconds>(samples_->interval(),
                                                          10ms, 1s);
}

void UnmountedSampler::Sweep(JNIEnv* jni) {
  auto next_scan = SteadyClock::now() + kScanPeriod;
  for (int scans = 0;;) {
    PollIfDue(jni);
    std::unique_lock lock(mutex_);
    const bool is_asked = changed_.wait_until(
        lock, next_poll_, [&] { return sweeps_done_ != sweeps_asked_; });
    const uint64_t asked = sweeps_asked_;
    const bool is_last = is_stopping_;
    lock.unlock();
    if (is_asked) {
      WriteUntracked(/*all=*/true);
      WriteTracked(jni, 0ns);
    } else if (SteadyClock::now() >= next_scan) {
      if (++scans % kScansPerSum == 0) WriteUntracked(/*all=*/false);
      // A crowd is written less often, to keep its file small.
      WriteTracked(jni, std::clamp<std::chrono::nanoseconds>(
                            waits_.tracked() * 10ms, 10s, 55s));
      next_scan = SteadyClock::now() + kScanPeriod;
    }
    if (is_last) return;
    lock.lock();
    sweeps_done_ = asked;
    changed_.notify_all();
  }
}

void UnmountedSampler::RunSweeper(jvmtiEnv* jvmti) {
  JNIEnv* const jni = vm_.AttachDaemon(kThreadName);
  internal::NoThrow([&] {
    absl::Status listed = absl::UnavailableError("the JVM refused our thread");
    if (jni != nullptr) {
      listed = ForEachVirtualThread(vm_, jni, [&](jthread thread) {
        ++visited_;
        PollIfDue(jni);
        // The threads' storage may be a later recording's by now.
        if (!is_abandoned_.load()) waits_.Adopt(jvmti, jni, thread);
      });
    }
    if (listed.ok()) return;
    recorder().Log(LogLevel::kWarning,
                   absl::StrCat("virtual threads that are unmounted now get "
                                "wall-clock samples only if they resume: ",
                                internal::Explain(listed)));
  });
  waits_.EndAdoption();
  if (jni != nullptr) {
    internal::NoThrow([&] { Sweep(jni); });
    waits_.Release(jni);
    first_mounts_.Release(jni);
    vm_.java_vm()->DetachCurrentThread();
  }
  const std::lock_guard lock(mutex_);
  has_sweeper_left_ = true;
  changed_.notify_all();
}

bool UnmountedSampler::AwaitSweep(bool is_last) {
  std::unique_lock lock(mutex_);
  is_stopping_ = is_stopping_ || is_last;
  const uint64_t asked = ++sweeps_asked_;
  changed_.notify_all();
  const auto is_done = [&] {
    return has_sweeper_left_ || sweeps_done_ >= asked;
  };
  for (uint64_t seen = visited_.load();
       !changed_.wait_for(lock, 10s, is_done);) {
    if (const uint64_t now = visited_.load(); std::exchange(seen, now) == now) {
      recorder().Log(LogLevel::kWarning,
                     "the JVM does not answer, so the waits of virtual threads "
                     "that are unmounted now are not written");
      return false;
    }
  }
  return true;
}

}  // namespace jfrw::jvm
