#include "samplers/lock/lock_sampler.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "clocks/posix_clock.h"

namespace jfrw {
namespace {

using std::memory_order_relaxed;

// Short waits, laid end to end from a random start. One is recorded if it
// crosses a multiple of the threshold, which happens with a chance in
// proportion to its length. So keys that share a tally do not bias each other.
struct alignas(64) Tally {
  std::atomic<uint64_t> total{0};
  std::atomic<int64_t> last_wait{INT64_MAX};  // The first is taken to be long.
};

void Raise(std::atomic<bool>& flag) {
  if (!flag.load(memory_order_relaxed)) flag.store(true, memory_order_relaxed);
}

}  // namespace

struct LockSampler::State {
  Tally& TallyOf(uint64_t key) {
    return tallies[key * 0x9E3779B97F4A7C15 >> 56];
  }

  Recorder& recorder;  // It may be gone once the sampler has stopped.
  const Clock& clock;
  const int64_t threshold;  // In ticks.
  const bool park_events;
  Event<ClassName, const Thread*, uint64_t> monitor_enter;
  Event<ClassName, int64_t, int64_t, uint64_t> thread_park;
  std::atomic<bool> stopped{false};
  // The recorder has stopped, so a custom clock's context may have been freed.
  std::atomic<bool> is_clock_gone{false};
  std::atomic<bool> saw_wait{false};
  std::atomic<bool> recorded_wait{false};
  std::array<Tally, 256> tallies;
  Subscription attachment;
};

absl::Status LockSampler::Check(const LockSamplerOptions& options) noexcept {
  return internal::NoThrow([&] {
    if (options.threshold.count() >= 0 &&
        options.threshold <= kMaxLockThreshold) {
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(
        absl::StrCat("the lock threshold is ", options.threshold.count(),
                     " ns; it must be from 0 to 1 hour"));
  });
}

absl::StatusOr<std::unique_ptr<LockSampler>> LockSampler::Start(
    Recorder& recorder, const LockSamplerOptions& options) noexcept {
  return internal::NoThrow(
      [&]() -> absl::StatusOr<std::unique_ptr<LockSampler>> {
        JFRW_RETURN_IF_ERROR(Check(options));
        std::unique_ptr<State> state(new State{
            recorder, recorder.clock(),
            recorder.clock().ToTicks(options.threshold), options.park_events});
        JFRW_ASSIGN_OR_RETURN(
            state->monitor_enter,
            (recorder.DeclareStandard<ClassName, const Thread*, uint64_t>(
                "jdk.JavaMonitorEnter")));
        if (options.park_events) {
          JFRW_ASSIGN_OR_RETURN(
              state->thread_park,
              (recorder.DeclareStandard<ClassName, int64_t, int64_t, uint64_t>(
                  "jdk.ThreadPark")));
        }
        JFRW_ASSIGN_OR_RETURN(state->attachment,
                              recorder.AttachSampler([running = state.get()] {
                                running->stopped.store(true);
                                running->is_clock_gone.store(true);
                              }));
        std::mt19937_64 random(internal::ReadNanos(CLOCK_REALTIME));
        for (Tally& tally : state->tallies) tally.total = random() >> 8;
        return std::unique_ptr<LockSampler>(new LockSampler(std::move(state)));
      });
}

LockSampler::LockSampler(std::unique_ptr<State> state)
    : state_(std::move(state)) {}

LockSampler::~LockSampler() = default;

int64_t LockSampler::Begin() const noexcept {
  return state_->is_clock_gone.load(memory_order_relaxed) ? 0
                                                          : state_->clock.Now();
}

std::optional<LockWait> LockSampler::End(int64_t start, uint64_t key) noexcept {
  State& state = *state_;
  if (state.stopped.load(memory_order_relaxed)) return std::nullopt;
  const int64_t end = state.clock.Now();
  const int64_t waited =
      end > start ? static_cast<int64_t>(std::min<uint64_t>(
                        static_cast<uint64_t>(end) - start, INT64_MAX))
                  : 0;
  Raise(state.saw_wait);
  Tally& tally = state.TallyOf(key);
  tally.last_wait.store(waited, memory_order_relaxed);
  if (waited >= state.threshold) return LockWait{start, end};
  const uint64_t threshold = state.threshold;
  const uint64_t before = tally.total.fetch_add(waited, memory_order_relaxed);
  if (before % threshold + waited < threshold) return std::nullopt;
  return LockWait{start, start + state.threshold};
}

bool LockSampler::IsLikelyRecorded(uint64_t key) const noexcept {
  const uint64_t threshold = state_->threshold;
  if (threshold == 0) return true;
  const Tally& tally = state_->TallyOf(key);
  const uint64_t remaining =
      threshold - tally.total.load(memory_order_relaxed) % threshold;
  return static_cast<uint64_t>(tally.last_wait.load(memory_order_relaxed)) >=
         remaining / 2;
}

void LockSampler::Record(LockWait wait, const LockInfo& info) const noexcept {
  constexpr int64_t kNotKnown = INT64_MIN;
  Raise(state_->recorded_wait);
  const CommitOptions options{.start = wait.start,
                              .end = wait.end,
                              .stack = info.stack,
                              .truncated = info.truncated,
                              .stack_handle = info.stack_handle,
                              .thread = info.waiter,
                              .context = info.context};
  if (info.parked && state_->park_events) {
    state_->thread_park.CommitWith(options, ClassName{info.class_name},
                                   kNotKnown, kNotKnown, info.id);
  } else {
    state_->monitor_enter.CommitWith(options, ClassName{info.class_name},
                                     info.owner, info.id);
  }
}

void LockSampler::CountMistake(const char* problem) const noexcept {
  state_->monitor_enter.CountMistake(problem);
}

void LockSampler::CountLost(uint64_t waits) const noexcept {
  state_->monitor_enter.CountLost(waits);
}

void LockSampler::Stop() noexcept {
  if (state_->stopped.exchange(true) || state_->recorded_wait.load()) return;
  state_->recorder.Log(
      LogLevel::kWarning,
      state_->saw_wait.load()
          ? "no lock contention was recorded: the waits added up to less "
            "than the threshold"
          : "no lock contention was seen");
}

}  // namespace jfrw
