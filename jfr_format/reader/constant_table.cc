#include "jfr_format/reader/constant_table.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/hash/hash.h"

namespace jfrw::format {

ConstantTable::ConstantTable() : entries_(2), seed_(absl::HashOf(0)) {}

void ConstantTable::Reserve(size_t more) {
  const size_t capacity = std::bit_ceil(2 * (size_ + more));
  if (capacity <= entries_.size()) return;
  const std::vector<Entry> old =
      std::exchange(entries_, std::vector<Entry>(capacity));
  shift_ = 64 - std::countr_zero(capacity);
  for (const Entry& entry : old) {
    if (entry.value != nullptr) entries_[PositionOf(entry.id)] = entry;
  }
}

std::vector<uint64_t> ConstantTable::SortedIds() const {
  std::vector<uint64_t> ids;
  ids.reserve(size_);
  for (const Entry& entry : entries_) {
    if (entry.value != nullptr) ids.push_back(entry.id);
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace jfrw::format
