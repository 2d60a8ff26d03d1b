#ifndef JFRW_RECORDER_STACK_STORE_H_
#define JFRW_RECORDER_STACK_STORE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/free_list.h"
#include "base/mapping.h"
#include "recorder/memory_budget.h"
#include "recorder/retained_stack.h"

namespace jfrw::internal {

// Stands for the frames of a retained stack that there was no room to name.
inline constexpr Frame kUnnamedFrames{0, uint64_t{0xF0} << 56};

// The retained stacks of one recorder, deduplicated, in mapped memory.
// Producers add and release without a lock. Only the writer frees, so a stack
// that it has found stays as it is.
class StackStore {
 public:
  // The size of the mapping to give the constructor.
  static size_t MappingBytes(size_t memory_limit);

  // Handles carry `tag`, as those of a HandleStore do.
  StackStore(uint32_t tag, MemoryBudget& budget, Mapping memory);

  // Empty, and counted, if there is no room. Async-signal-safe.
  RetainedStack Retain(std::span<const Frame> frames, bool truncated) noexcept;
  void Release(StackHandle handle) noexcept;

  uint64_t refused() const { return refused_.load(std::memory_order_relaxed); }

  // The rest is for the writer.

  // Appends the handles of the stacks that were added since the last call.
  void TakeNew(std::vector<uint64_t>& handles);

  // Whether `handle` is of a stack in this store.
  bool Contains(uint64_t handle) const;

  bool IsHeld(uint64_t handle) const;

  // Sets `frames`, and returns whether the stack is truncated.
  bool Read(uint64_t handle, std::vector<Frame>& frames) const;

  // From now on Read() gives `depth` frames and then kUnnamedFrames, and
  // Retain() makes a new stack for the same frames.
  void Cut(uint64_t handle, size_t depth);

  // From now on Read() gives `frames`, which are as many as it gave, and
  // Retain() makes a new stack for the old ones.
  void Replace(uint64_t handle, std::vector<Frame> frames);

  // Frees the stack and returns true if nobody has held it since the last call.
  // Between two calls, drain every event that was committed before the first.
  // `frames` is then set as by Read().
  bool FreeIfUnused(uint64_t handle, std::vector<Frame>& frames);

 private:
  struct Node {
    static constexpr size_t kFrames = 15;

    Frame frames[kFrames];
    Node* next;
    std::atomic<uint32_t> next_free;
  };

  struct Slot {
    // 0 if the slot is free. Otherwise kFilling, or kLive plus the number of
    // holders, with kRecentlyHeld. Storing kLive publishes the rest.
    std::atomic<uint32_t> state;
    std::atomic<uint32_t> hash;  // Odd, or 0 if Retain() is not to match it.
    Node* nodes;
    Slot* next_new;
    uint16_t depth;
    uint16_t named_depth;  // The writer's, once the slot is live.
    bool truncated;
  };
  static constexpr uint32_t kLive = 1U << 31;
  static constexpr uint32_t kFilling = 1U << 30;
  static constexpr uint32_t kRecentlyHeld = 1U << 29;

  Slot* slots() const { return memory_.As<Slot>(); }
  Node* nodes() const { return reinterpret_cast<Node*>(slots() + slot_count_); }
  Slot& SlotOf(uint64_t handle) const {
    return slots()[static_cast<uint32_t>(handle) - 1];
  }
  std::atomic<uint32_t>& ShiftOf(uint32_t hash) { return shifts_[hash >> 24]; }
  RetainedStack Adopt(const Slot& slot) noexcept;

  static bool TryHold(Slot& slot) noexcept;
  static bool Equals(const Slot& slot, std::span<const Frame> frames,
                     bool truncated) noexcept;
  bool ReadSlot(const Slot& slot, std::vector<Frame>& frames) const;
  // Null if there is no room.
  Node* Store(std::span<const Frame> frames) noexcept;
  Node* AllocateNode() noexcept;
  void FreeNodes(Node* first) noexcept;

  const uint64_t tag_;
  const Mapping memory_;  // The slots, then the nodes.
  const size_t slot_count_;
  // Pages stay resident once they are touched, so it only grows.
  MemoryAccount account_;
  FreeList free_nodes_;
  std::atomic<uint32_t> touched_nodes_{0};
  std::atomic<Slot*> newest_{nullptr};
  std::atomic<uint64_t> refused_{0};
  // Moves a hash on to other slots, which its replaced stacks do not fill.
  std::array<std::atomic<uint32_t>, 256> shifts_{};
  // The writer's. Producers may still be comparing the nodes.
  absl::flat_hash_map<const Slot*, std::vector<Frame>> replaced_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_STACK_STORE_H_
