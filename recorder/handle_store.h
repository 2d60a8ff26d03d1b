#ifndef JFRW_RECORDER_HANDLE_STORE_H_
#define JFRW_RECORDER_HANDLE_STORE_H_

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "recorder/buffers/record.h"
#include "recorder/buffers/value_layout.h"
#include "recorder/field_value.h"
#include "recorder/memory_budget.h"
#include "recorder/stack_store.h"

namespace jfrw::internal {

// Keeps registered values, as bytes, until the recorder is destroyed, so that a
// handle outlives any number of chunks. Thread-safe; not async-signal-safe.
class HandleStore {
 public:
  // Handles carry `tag`, so that one from another store is not mistaken for
  // ours. `what` is a literal that names a value in errors.
  HandleStore(uint32_t tag, MemoryBudget& budget, std::string_view what)
      : tag_(tag), budget_(budget), what_(what) {}

  // Equal bytes get the same handle, which is never 0 and lacks kHandleBit.
  absl::StatusOr<uint64_t> Add(std::string_view bytes);

  std::optional<std::string_view> Find(uint64_t handle) const;

  uint32_t tag() const { return tag_; }

 private:
  const uint64_t tag_;
  MemoryBudget& budget_;
  const std::string_view what_;

  mutable std::mutex mutex_;  // Guards what follows.
  std::deque<std::string> values_;
  absl::flat_hash_map<std::string_view, uint64_t> handles_;
};

// A registered stack's bytes are its frames, then one byte that is 1 if it is
// truncated. A constant's are the address of its ValueLayout, then its value as
// in a record.
struct Handles {
  // `retained_memory` is for the StackStore.
  Handles(uint32_t serial, MemoryBudget& budget, Mapping retained_memory)
      : strings(HandleTag(serial, HandleKind::kString), budget,
                "another registered string"),
        stacks(HandleTag(serial, HandleKind::kStack), budget,
               "another registered stack"),
        constants(0, budget, "another registered constant"),
        retained(HandleTag(serial, HandleKind::kRetainedStack), budget,
                 std::move(retained_memory)) {}

  absl::StatusOr<ConstantHandle> AddConstant(const ValueLayout& type,
                                             const FieldValue& fields);

  HandleStore strings;
  HandleStore stacks;
  HandleStore constants;  // Its handles are a ConstantHandleBits::index.
  StackStore retained;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_HANDLE_STORE_H_
