#ifndef JFRW_SAMPLERS_ALLOC_LIVE_OBJECTS_H_
#define JFRW_SAMPLERS_ALLOC_LIVE_OBJECTS_H_

#include <pthread.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "base/owning_process.h"
#include "samplers/alloc/address_filter.h"
#include "samplers/alloc/allocation_sampler.h"
#include "samplers/alloc/live_events.h"

namespace jfrw::internal {

// The sampled objects that have not been freed, in bounded memory.
// Invariant: however it has been thinned, the expected weight of any set of
// objects is their size. Thread-safe.
class LiveObjects {
 public:
  // Keeps the ids in `filter`. `release` is as in AllocationSamplerOptions.
  LiveObjects(Recorder& recorder, AddressFilter& filter,
              std::function<void(uint64_t)> release);

  // Once, before the rest.
  absl::Status Prepare() { return events_.Declare(recorder_); }

  void Add(uint64_t weight, const Allocation& allocation);
  void Remove(uint64_t id) noexcept;
  // As in AllocationSampler.
  void Sweep(absl::FunctionRef<uint64_t(uint64_t)> update,
             int64_t collected_at);

  // From Recorder::OnDump().
  void WriteForDump();
  // Not on the writer thread. Afterwards the recorder may be gone, and the two
  // counts stay as they were.
  void WriteAndClose();

  uint64_t count() const { return count_.load(); }
  uint64_t weight() const { return static_cast<uint64_t>(weight_.load()); }

  // What a full table takes.
  static size_t PlannedMemory(size_t memory_limit) { return memory_limit / 32; }

 private:
  using Table = absl::flat_hash_map<uint64_t, std::unique_ptr<LiveObject>>;
  class Lock;

  // These need the lock.
  bool TryAdd(double weight, const Allocation& allocation);
  void Insert(std::unique_ptr<LiveObject> object);
  void Erase(Table::iterator position) noexcept;
  void ThinByAQuarter();
  // Calls `pause` between objects.
  void Write(const Table& objects, absl::FunctionRef<void()> pause) const;

  Recorder& recorder_;
  AddressFilter& filter_;
  const std::function<void(uint64_t)> release_;
  const OwningProcess process_;
  // Our share of the recorder's retained stacks, which other samplers need too.
  const size_t stack_limit_;
  LiveEvents events_;

  std::mutex mutex_;  // Guards what follows.
  std::atomic<pthread_t> holder_{};
  MemoryAccount account_;
  Table objects_;
  absl::flat_hash_map<uint64_t, uint32_t> stack_users_;  // By handle.
  size_t stack_bytes_ = 0;
  size_t capacity_ = SIZE_MAX;  // How many it held when it was last full.
  int64_t collected_at_ = INT64_MAX;
  uint64_t random_;
  bool is_closed_ = false;
  std::atomic<uint64_t> count_{0};  // These two may be read without the lock.
  std::atomic<double> weight_{0};
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_ALLOC_LIVE_OBJECTS_H_
