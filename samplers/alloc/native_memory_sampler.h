#ifndef JFRW_SAMPLERS_ALLOC_NATIVE_MEMORY_SAMPLER_H_
#define JFRW_SAMPLERS_ALLOC_NATIVE_MEMORY_SAMPLER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "base/mapping.h"
#include "recorder/recorder.h"
#include "samplers/alloc/address_filter.h"
#include "samplers/alloc/allocation_counter.h"
#include "samplers/core/sampler.h"

namespace jfrw::internal {

// Writes sampled blocks as profiler.Malloc, with the weight as the size, and
// their release as profiler.Free. Any thread may call it from inside malloc: it
// never allocates, waits or changes errno.
// Invariant: a block that is written as allocated is also written as freed, if
// it is freed before Stop().
class NativeMemorySampler final : public Sampler {
 public:
  // `recorder` must outlive the result. An `interval` of 1 samples every block.
  // A `filter` is used in place of the sampler's own. It must be empty, and
  // outlive the result.
  static absl::StatusOr<std::shared_ptr<NativeMemorySampler>> Start(
      Recorder& recorder, uint64_t interval, AddressFilter* filter = nullptr);

  static size_t PlannedMemory(size_t memory_limit);

  // After `counter.Count(size)` has returned true: the bytes that the block
  // stands for, or 0 if it is no sample. The interval grows while the table of
  // sampled blocks is crowded, so that it never fills.
  uint64_t Weigh(AllocationCounter& counter, size_t size) const noexcept;

  // Before the program gets `block`, which is aligned to 4 bytes at least.
  // `options` has the stack, and may have the thread.
  void Record(const void* block, uint64_t weight,
              const CommitOptions& options) noexcept;

  // The calls below are needed only for a block that this may contain.
  const AddressFilter& filter() const noexcept { return filter_; }

  // Before the allocator gets the block back.
  void Free(const void* block, const Thread* thread = nullptr) noexcept {
    if (const auto release = BeginFree(block)) EndFree(*release, thread);
  }

  // The same in steps, around a realloc, which may fail. BeginFree() returns
  // nothing if the block is no sample. Otherwise one of the other two follows.
  struct Release {
    size_t slot;
    int64_t time;
  };
  std::optional<Release> BeginFree(const void* block) noexcept;
  void EndFree(Release release, const Thread* thread = nullptr) noexcept;
  void CancelFree(Release release) noexcept;

  // Counts samples that the host could not report, as lost events.
  void CountLost(uint64_t samples) const noexcept {
    malloc_.CountLost(samples);
  }

  void Stop() noexcept override;
  SamplerStatistics statistics() const override;

 private:
  // The low bits of a slot's address.
  static constexpr uint64_t kFreeing = 1;  // Between BeginFree() and its end.
  static constexpr uint64_t kUnwritten =
      2;  // Freed, but the buffers were full.

  NativeMemorySampler(Recorder& recorder, uint64_t interval, Mapping table,
                      AddressFilter* filter);
  absl::Status Prepare();

  std::atomic<uint64_t>& AddressAt(size_t slot) const {
    return table_.As<std::atomic<uint64_t>>()[slot];
  }
  // Published by the release store of kUnwritten.
  int64_t& FreedAt(size_t slot) const {
    return table_.As<int64_t>()[slot_count_ + slot];
  }
  // Changes `from` to `to` in one of the slots where `address` can be.
  std::optional<size_t> Exchange(uint64_t address, uint64_t from,
                                 uint64_t to) noexcept;
  uint64_t PresentInterval() const noexcept;
  void Vacate(size_t slot, uint64_t address) noexcept;
  void WriteUnwritten() noexcept;

  Recorder& recorder_;
  const uint64_t interval_;
  const Mapping table_;  // Addresses, where 0 is vacant; then times.
  const size_t slot_count_;
  MemoryAccount account_;
  DynamicEvent malloc_;
  DynamicEvent free_;
  std::atomic<bool> is_stopped_{false};
  alignas(64) std::atomic<size_t> occupied_{0};
  std::atomic<size_t> unwritten_{0};
  std::atomic<uint64_t> samples_{0};
  std::atomic<uint64_t> bytes_{0};
  std::atomic<uint64_t> frees_{0};
  alignas(64) AddressFilter own_filter_;
  AddressFilter& filter_;
  Subscription on_flush_;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_ALLOC_NATIVE_MEMORY_SAMPLER_H_
