#ifndef JFRW_JFR_FORMAT_BUILDER_INTERN_TABLE_H_
#define JFRW_JFR_FORMAT_BUILDER_INTERN_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "jfr_format/checkpoint.h"

namespace jfrw::format {

// Gives each distinct byte string an id, comparing in full. Ids keep increasing
// across Clear(), so none is reused. One thread.
class InternTable {
 public:
  InternTable();
  InternTable(const InternTable&) = delete;
  InternTable& operator=(const InternTable&) = delete;

  ConstantId Intern(std::string_view bytes);
  // An id that Intern() never gives.
  ConstantId AddAnonymous() {
    entries_.push_back({});
    content_ += sizeof(Entry);
    return next_id() - 1;
  }
  std::string_view Bytes(ConstantId id) const {
    const Entry& entry = entries_[id - first_id_];
    return {entry.data, entry.size};
  }

  // The same for a struct without padding.
  template <typename T>
    requires std::has_unique_object_representations_v<T>
  ConstantId InternStruct(const T& value) {
    return Intern({reinterpret_cast<const char*>(&value), sizeof value});
  }
  template <typename T>
  T Struct(ConstantId id) const {
    T value;
    std::memcpy(static_cast<void*>(&value), Bytes(id).data(), sizeof value);
    return value;
  }

  // True the first time that it is asked about `id` for this `chunk`.
  bool FirstUse(ConstantId id, uint32_t chunk) {
    return std::exchange(entries_[id - first_id_].chunk, chunk) != chunk;
  }

  bool Used(ConstantId id, uint32_t chunk) const {
    return entries_[id - first_id_].chunk == chunk;
  }

  // The memory held, and what growing the index would briefly add.
  size_t memory() const {
    return arena_bytes_ + entries_.size() * (sizeof(Entry) + 1) +
           3 * index_.capacity() * (sizeof(Key) + 1);
  }

  // What the entries alone take. Unlike memory(), it grows without jumps.
  size_t content() const { return content_; }

  ConstantId next_id() const { return first_id_ + entries_.size(); }

  // Frees everything. The next entry gets `first_id`.
  void Clear(ConstantId first_id);

 private:
  struct Entry {
    const char* data;
    uint32_t size;
    uint32_t chunk;
  };

  // With part of its hash, so that growing the index reads no bytes.
  struct Key {
    ConstantId id;
    uint32_t hash;
  };
  struct Probe {
    std::string_view bytes;
    uint32_t hash;
  };

  // Lets the index be searched by bytes.
  struct ByBytes {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)

    std::string_view View(Key key) const { return table->Bytes(key.id); }
    static std::string_view View(Probe probe) { return probe.bytes; }
    size_t operator()(const auto& key) const {
      return absl::Hash<uint32_t>()(key.hash);
    }
    bool operator()(const auto& a, const auto& b) const {
      return a.hash == b.hash && View(a) == View(b);
    }

    const InternTable* table;
  };
  using Index = absl::flat_hash_set<Key, ByBytes, ByBytes>;

  const char* Store(std::string_view bytes);

  ConstantId first_id_ = 1;
  std::deque<Entry> entries_;
  Index index_;
  std::vector<std::unique_ptr<char[]>> arena_;
  size_t arena_bytes_ = 0;
  size_t content_ = 0;
  char* free_ = nullptr;
  size_t free_size_ = 0;
};

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_BUILDER_INTERN_TABLE_H_
