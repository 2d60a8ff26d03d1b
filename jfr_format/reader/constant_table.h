#ifndef JFRW_JFR_FORMAT_READER_CONSTANT_TABLE_H_
#define JFRW_JFR_FORMAT_READER_CONSTANT_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

namespace jfrw::format {

// Where the constants of one type are in a chunk. A hash table with linear
// probing, whose positions let a caller keep data of its own for each constant
// without a second lookup.
class ConstantTable {
 public:
  ConstantTable();

  // Both change all positions.
  void Reserve(size_t more);
  void Set(uint64_t id, const char* value) {
    if (2 * size_ >= entries_.size()) Reserve(1);
    Entry& entry = entries_[PositionOf(id)];
    size_ += entry.value == nullptr ? 1 : 0;
    entry = {id, value};
  }

  // Below positions(). An id that is not set gets one whose value is null.
  size_t PositionOf(uint64_t id) const {
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    size_t at = (id ^ seed_) * kGoldenRatio >> shift_;
    while (entries_[at].id != id && entries_[at].value != nullptr)
      at = (at + 1) & (entries_.size() - 1);
    return at;
  }
  size_t positions() const { return entries_.size(); }

  const char* ValueAt(size_t position) const {
    return entries_[position].value;
  }
  uint64_t IdAt(size_t position) const { return entries_[position].id; }

  std::vector<uint64_t> SortedIds() const;

 private:
  struct Entry {
    uint64_t id = 0;
    const char* value = nullptr;
  };

  std::vector<Entry> entries_;  // A power of two, and at most half in use.
  size_t size_ = 0;
  int shift_ = 63;
  uint64_t seed_;  // Random, so that a file cannot choose ids that collide.
};

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_READER_CONSTANT_TABLE_H_
