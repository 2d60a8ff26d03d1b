#ifndef JFRW_SAMPLERS_LOCK_LOCK_SAMPLER_H_
#define JFRW_SAMPLERS_LOCK_LOCK_SAMPLER_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "recorder/recorder.h"

namespace jfrw {

inline constexpr std::chrono::hours kMaxLockThreshold{1};

struct LockSamplerOptions {
  // A wait this long is always recorded. Of shorter ones, one is recorded, with
  // this duration, each time that they add up to it. 0 records every wait.
  std::chrono::nanoseconds threshold = std::chrono::microseconds(10);
  // Writes waits that are `parked` as jdk.ThreadPark, which has no owner.
  bool park_events = false;
};

// A wait that is to be recorded, in the recorder's ticks.
struct LockWait {
  int64_t start = 0;
  int64_t end = 0;
};

struct LockInfo {
  uint64_t id = 0;  // The same for every wait on this lock.
  std::string_view class_name;
  const Thread* owner = nullptr;   // Null if it is not known.
  const Thread* waiter = nullptr;  // Null means the calling thread.
  std::span<const Frame> stack;
  bool parked = false;       // The lock is a library's, built on parking.
  bool truncated = false;    // Frames were left out of `stack`.
  StackHandle stack_handle;  // If set, stands for `stack`.
  // The waiter's. Null means the calling thread's, or none if `waiter` is set.
  const TraceContext* context = nullptr;
};

// Records contended waits so that their durations add up to the time waited. A
// runtime calls it only after a try-lock has failed, so an uncontended lock
// costs nothing:
//
//   const int64_t start = sampler.Begin();
//   ... note the owner and the stack, then block ...
//   if (const auto wait = sampler.End(start, id)) sampler.Record(*wait, info);
//
// Any thread may call it, but no signal handler. Between Start() and Stop() it
// takes no lock, so it never meets itself.
class LockSampler {
 public:
  // Refuses what Start() would. Call it before starting a recorder.
  static absl::Status Check(const LockSamplerOptions& options) noexcept;

  // `recorder` must outlive the sampler.
  static absl::StatusOr<std::unique_ptr<LockSampler>> Start(
      Recorder& recorder, const LockSamplerOptions& options) noexcept;
  ~LockSampler();

  int64_t Begin() const noexcept;

  // Waits with the same `key` are added up together, which makes their total
  // exact to one threshold. Use the lock's id, or its class if that is cheaper.
  std::optional<LockWait> End(int64_t start, uint64_t key) noexcept;

  // A guess at whether End() will say yes. It serves a runtime that can also
  // take the stack after blocking, without holding the lock.
  bool IsLikelyRecorded(uint64_t key) const noexcept;

  void Record(LockWait wait, const LockInfo& info) const noexcept;

  // Counts waits that the runtime could not report, as lost events.
  void CountLost(uint64_t waits) const noexcept;
  // As in EventBase.
  void CountMistake(const char* problem) const noexcept;

  // Later waits are ignored. Tells the log if none was recorded.
  void Stop() noexcept;

 private:
  struct State;
  explicit LockSampler(std::unique_ptr<State> state);

  const std::unique_ptr<State> state_;
};

}  // namespace jfrw

#endif  // JFRW_SAMPLERS_LOCK_LOCK_SAMPLER_H_
