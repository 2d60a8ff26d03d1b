#ifndef JFRW_SAMPLERS_NATIVE_CODE_MAP_H_
#define JFRW_SAMPLERS_NATIVE_CODE_MAP_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "base/owning_process.h"
#include "recorder/memory_budget.h"
#include "samplers/native/frame_program.h"

namespace jfrw::native {

// Ranges of generated code, by address. It is a skip list that one thread at a
// time changes while signal handlers search it. A removed node is freed by a
// later change, once no search that began before its removal is running.
class CodeMap {
 public:
  // The rule from `offset` in the code up to the next row's.
  struct Row {
    uint32_t offset;
    UnwindRule rule;
  };
  struct Code {
    uintptr_t start = 0;
    uint32_t size = 0;
    uint64_t id = 0;
  };
  struct Found {
    Code code;
    UnwindRule rule;  // kNone if no row applies.
  };

  CodeMap() = default;
  CodeMap(const CodeMap&) = delete;
  CodeMap& operator=(const CodeMap&) = delete;
  ~CodeMap();

  // Moves what the map holds to `memory`, or to no budget if that is null. A
  // map without a budget holds at most 16 MiB.
  void SetBudget(MemoryBudget* memory) noexcept;

  // `rows` are in order. Fails if the code overlaps other code or does not fit.
  absl::Status Add(const Code& code, std::span<const Row> rows = {});
  // Fails unless some code starts there.
  absl::Status Remove(uintptr_t start);
  // Removes one of the ranges that overlap [start, end), if there is any.
  std::optional<Code> RemoveOverlap(uintptr_t start, uintptr_t end);

  // Async-signal-safe, also if it interrupts a change.
  std::optional<Found> Find(uintptr_t address) const noexcept;

 private:
  static constexpr int kLevels = 12;  // Each has a quarter of the one below.
  struct Node;
  using Link = std::atomic<Node*>;

  // The last node that starts at or before `address`, or null. If `path` is not
  // null, it gets the link at each level that leads past that address.
  Node* Floor(uintptr_t address, Link** path) const noexcept;
  bool Reserve(size_t bytes);
  void Unlink(Node& node);
  void Reclaim();
  void Free(Node*& list);

  mutable Link heads_[kLevels] = {};
  // A search counts itself under the phase that it found. All of these and the
  // links are sequentially consistent.
  std::atomic<uint32_t> phase_{0};
  mutable std::atomic<uint32_t> searches_[2] = {};

  const internal::OwningProcess process_;
  std::mutex mutex_;       // Guards changes, and the rest.
  Node* removed_[2] = {};  // By the phase of their removal.
  MemoryBudget* memory_ = nullptr;
  size_t bytes_ = 0;
  uint64_t random_ = 1;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_CODE_MAP_H_
