#ifndef JFRW_SAMPLERS_ALLOC_ALLOCATION_SAMPLER_H_
#define JFRW_SAMPLERS_ALLOC_ALLOCATION_SAMPLER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "recorder/recorder.h"
#include "samplers/alloc/address_filter.h"
#include "samplers/alloc/allocation_counter.h"

namespace jfrw {

inline constexpr uint64_t kDefaultAllocationInterval = 512 << 10;
inline constexpr uint64_t kMaxAllocationInterval = uint64_t{1} << 30;

struct AllocationSamplerOptions {
  // The mean number of bytes between samples. 1 samples every allocation.
  uint64_t interval = kDefaultAllocationInterval;
  // Follows sampled objects, and writes those that are left in each dump and at
  // the stop.
  bool live = false;
  // For ids that hold a resource, such as weak references. It is called for
  // each that the sampler gives up by itself, from Record() and Stop(), and
  // must not call the sampler.
  std::function<void(uint64_t id)> release;
};

struct Allocation {
  uint64_t id = 0;  // Such as its address. 0 means that it is not followed.
  uint64_t size = 0;
  std::string_view class_name;
  int32_t array_length = -1;  // -1 if it is no array.
  std::span<const Frame> stack;
  bool truncated = false;          // Frames were left out of `stack`.
  const Thread* thread = nullptr;  // Null means the calling thread.
  // Null means the calling thread's, or none if `thread` is set.
  const TraceContext* context = nullptr;
};

struct AllocationSamplerStatistics {
  uint64_t samples = 0;
  uint64_t bytes = 0;  // That they stand for.
  uint64_t live_samples = 0;
  uint64_t live_bytes = 0;
};

// Samples a runtime's heap so that the weights add up to the bytes allocated:
//
//   if (counter.Count(size)) {
//     if (const uint64_t weight = sampler.Weigh(counter, size))
//       sampler.Record(weight, {.id = address, .size = size, ...});
//   }
//
// Any thread may call it, but no signal handler. Without `live` it neither
// locks nor allocates. With it, a call that the sampler's own use of malloc
// leads to follows nothing.
class AllocationSampler {
 public:
  // Refuses what Start() would. Call it before starting a recorder.
  static absl::Status Check(const AllocationSamplerOptions& options) noexcept;

  // It stops when `recorder` does, and may outlive it.
  static absl::StatusOr<std::unique_ptr<AllocationSampler>> Start(
      Recorder& recorder, const AllocationSamplerOptions& options) noexcept;
  ~AllocationSampler();

  // After `counter.Count(size)` has returned true: the bytes that the
  // allocation stands for, or 0 if it is no sample.
  uint64_t Weigh(AllocationCounter& counter, size_t size) const noexcept;

  // It may come later, as at a safepoint, but before the object is freed.
  // Returns whether the sample was written.
  bool Record(uint64_t weight, const Allocation& allocation) noexcept;

  // For a runtime that frees objects one by one. Call it for each, before its
  // id can be used again.
  void Freed(uint64_t id) noexcept {
    if (followed_.MayContain(id)) Forget(id);
  }

  // For a tracing collector. `update` returns an object's present id, or 0 if
  // it is dead, and must not call the sampler. `collected_at` is when the
  // collection began, in the recorder's ticks. Objects that were recorded later
  // may be garbage, so they are not written as live until a later one finds
  // them.
  void Sweep(absl::FunctionRef<uint64_t(uint64_t id)> update,
             int64_t collected_at = kNow) noexcept;

  // Counts samples that the runtime could not report, as lost events.
  void CountLost(uint64_t samples) const noexcept;
  // As in EventBase.
  void CountMistake(const char* problem) const noexcept;

  // Writes the live objects. Later allocations are ignored.
  void Stop() noexcept;

  AllocationSamplerStatistics statistics() const noexcept;

 private:
  struct State;
  AllocationSampler();
  absl::Status Prepare(Recorder& recorder,
                       const AllocationSamplerOptions& options);
  void Forget(uint64_t id) noexcept;

  internal::AddressFilter followed_;
  std::unique_ptr<State> state_;
};

}  // namespace jfrw

#endif  // JFRW_SAMPLERS_ALLOC_ALLOCATION_SAMPLER_H_
