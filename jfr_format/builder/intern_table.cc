#include "jfr_format/builder/intern_table.h"

#include <algorithm>

namespace jfrw::format {

InternTable::InternTable() : index_(0, ByBytes{this}, ByBytes{this}) {}

ConstantId InternTable::Intern(std::string_view bytes) {
  const Probe probe{bytes, static_cast<uint32_t>(absl::HashOf(bytes))};
  const auto add = [&](const auto& construct) {
    const ConstantId id = next_id();
    entries_.push_back({Store(bytes), static_cast<uint32_t>(bytes.size()), 0});
    content_ += bytes.size() + sizeof(Entry);
    construct(Key{id, probe.hash});
  };
  return index_.lazy_emplace(probe, add)->id;
}

const char* InternTable::Store(std::string_view bytes) {
  constexpr size_t kSlabSize = size_t{16} << 10;
  const auto allocate = [&](size_t size) {
    arena_bytes_ += size;
    return arena_.emplace_back(std::make_unique_for_overwrite<char[]>(size))
        .get();
  };
  char* place = nullptr;
  if (bytes.size() > kSlabSize / 8) {
    place = allocate(bytes.size());
  } else {
    if (bytes.size() > free_size_) {
      free_ = allocate(kSlabSize);
      free_size_ = kSlabSize;
    }
    place = std::exchange(free_, free_ + bytes.size());
    free_size_ -= bytes.size();
  }
  std::ranges::copy(bytes, place);
  return place;
}

void InternTable::Clear(ConstantId first_id) {
  first_id_ = first_id;
  index_ = Index(0, ByBytes{this}, ByBytes{this});
  entries_.clear();
  arena_.clear();
  arena_bytes_ = content_ = free_size_ = 0;
  free_ = nullptr;
}

}  // namespace jfrw::format
