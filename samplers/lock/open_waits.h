#ifndef JFRW_SAMPLERS_LOCK_OPEN_WAITS_H_
#define JFRW_SAMPLERS_LOCK_OPEN_WAITS_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/free_list.h"
#include "base/mapping.h"
#include "base/status.h"
#include "recorder/recorder.h"
#include "samplers/core/sampler.h"
#include "samplers/lock/lock_sampler.h"

namespace jfrw::internal {

// The lock waits that are under way, so that they can be written before they
// end. Invariant: each moment of a wait is written at most once. A wait that is
// written early becomes several events, a few nanoseconds apart.
//
// This part has what does not depend on the host. Any thread may call it. A
// waiter takes no lock, and does not allocate.
class OpenWaitsBase {
 public:
  using Index = uint32_t;

  // The floor of its account.
  static size_t PlannedMemory(size_t memory_limit);

  // Once, before the rest.
  absl::Status Prepare(const LockSamplerOptions& options);

  LockSampler& sampler() const { return *sampler_; }

  // LockSampler::Record(), counted for statistics().
  void Record(LockWait times, const LockInfo& info) noexcept;

  // Call it when a wait ends for which Open() had no room.
  void CloseUntracked() noexcept { untracked_.fetch_sub(1); }

  // After the last WritePending(). Untracked waits are counted as lost.
  void Stop() noexcept;

  SamplerStatistics statistics() const;

 private:
  template <typename Wait>
  friend class OpenWaits;

  // The host's description of the wait follows it in memory.
  struct Slot {
    // The waiter and any visitors. The last one frees the slot.
    std::atomic<uint32_t> users;
    std::atomic<uint32_t> next_free;
    std::atomic<int64_t> unwritten_since;  // Or kClosed.
    int64_t start;
  };
  static constexpr int64_t kClosed = INT64_MIN;

  explicit OpenWaitsBase(Recorder& recorder);
  ~OpenWaitsBase() = default;

  static bool TryUse(Slot& slot) noexcept;
  // Whether the unwritten part of a wait, `since` then, is to be written now.
  bool IsDue(const Slot& slot, int64_t since, int64_t now,
             FlushReason reason) const;
  // The event for the part from `since`, when the next part starts at `now`.
  LockWait Piece(int64_t since, int64_t now) const;
  // Call it after each wait that is written. False if the rest must wait for
  // later.
  static bool MayWriteMore(size_t written, FlushReason reason);

  Recorder& recorder_;
  // Pages stay resident once they are touched, so it only grows.
  MemoryAccount account_;
  Mapping memory_;
  FreeList free_;
  std::atomic<uint32_t> touched_{0};
  std::atomic<uint32_t> open_{0};
  std::atomic<uint32_t> untracked_{0};
  std::unique_ptr<LockSampler> sampler_;
  std::chrono::nanoseconds threshold_{};
  std::atomic<uint64_t> recorded_{0};
};

// `Wait` is what the host needs to describe a wait. Visitors read it while the
// waiter does, so what changes in it must be atomic.
template <typename Wait>
class OpenWaits : public OpenWaitsBase {
 public:
  explicit OpenWaits(Recorder& recorder) : OpenWaitsBase(recorder) {}
  ~OpenWaits() {
    for (Entry& entry : std::span(entries(), touched_.load())) {
      if (entry.users.load() != 0) std::destroy_at(&entry.wait);
    }
  }

  // Takes `wait`, which began at `start`, or if that is kNow as this returns.
  // Without room it leaves `wait` alone, and the wait is untracked.
  std::optional<Index> Open(Wait& wait, int64_t start = kNow) noexcept {
    Entry* entry = free_.Pop(entries());
    // The account's ceiling is the end of the mapping.
    if (entry == nullptr && account_.TryReserve(sizeof(Entry)))
      entry = entries() + touched_.fetch_add(1);
    if (entry == nullptr) {
      untracked_.fetch_add(1);
      return std::nullopt;
    }
    std::construct_at(&entry->wait, std::move(wait));
    open_.fetch_add(1, std::memory_order_relaxed);
    entry->start = start == kNow ? sampler().Begin() : start;
    entry->unwritten_since.store(entry->start, std::memory_order_relaxed);
    entry->users.store(1, std::memory_order_release);
    return entry - entries();
  }

  // Ends a wait, once. Calls `end(wait, since)` with the start of the part that
  // has not been written.
  template <typename End>
  void Close(Index index, End end) noexcept {
    Entry& entry = entries()[index];
    const int64_t since = entry.unwritten_since.exchange(kClosed);
    NoThrow([&] { end(entry.wait, since); });
    open_.fetch_sub(1, std::memory_order_relaxed);
    Leave(entry);
  }

  // Calls `visit(wait)` if there is an open wait at `index`, which may be a
  // later one than the caller means.
  template <typename Use>
  void Visit(Index index, Use visit) noexcept {
    Entry& entry = entries()[index];
    if (!TryUse(entry)) return;
    if (entry.unwritten_since.load() != kClosed)
      NoThrow([&] { visit(entry.wait); });
    Leave(entry);
  }

  template <typename Each>
  void VisitAll(Each each) noexcept {
    const Index count = open_.load() == 0 ? 0 : touched_.load();
    for (Index index = 0; index < count; ++index)
      Visit(index, [&](Wait& wait) { each(wait, index); });
  }

  // Takes the unwritten part of a wait. Nothing if the wait has ended.
  using Claim = absl::FunctionRef<std::optional<LockWait>()>;

  // Calls `write(wait, claim)` for each wait that is due. What it learnt of the
  // waiter before a successful claim was true of this wait.
  template <typename Write>
  void WritePending(FlushReason reason, Write write) noexcept {
    size_t written = 0;
    bool may_write = true;
    VisitAll([&](Wait& wait, Index index) {
      Entry& entry = entries()[index];
      int64_t since = entry.unwritten_since.load();
      const int64_t now = sampler().Begin();
      if (!may_write || !IsDue(entry, since, now, reason)) return;
      const size_t before = written;
      write(wait, Claim([&]() -> std::optional<LockWait> {
              if (!entry.unwritten_since.compare_exchange_strong(since, now))
                return std::nullopt;
              ++written;
              return Piece(since, now);
            }));
      may_write = written == before || MayWriteMore(written, reason);
    });
  }

 private:
  struct Entry : Slot {
    Wait wait;  // Constructed while `users` is not 0.
  };

  Entry* entries() const { return memory_.As<Entry>(); }

  void Leave(Entry& entry) noexcept {
    if (entry.users.fetch_sub(1) != 1) return;
    std::destroy_at(&entry.wait);
    free_.Push(entries(), &entry - entries());
  }
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_LOCK_OPEN_WAITS_H_
