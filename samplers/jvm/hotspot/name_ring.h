#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_NAME_RING_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_NAME_RING_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/mapping.h"

namespace jfrw::jvm {

// Carries names from signal handlers to the writer in fixed memory. A handler
// copies a method's names while the method is on its stack, so it does not
// matter how soon the class is unloaded. New entries overwrite the oldest, and
// nothing is ever freed by hand.
class NameRing {
 public:
  // Rises from 1, and is never reused.
  using Id = uint64_t;

  // `memory` is a power of two in size.
  explicit NameRing(internal::Mapping memory) : memory_(std::move(memory)) {}

  // Stores up to 7 parts, each cut to a 16th of the ring. Async-signal-safe.
  Id Add(std::initializer_list<std::string_view> parts) noexcept;

  // Takes the low half of an id. Returns the id if the entry will outlast half
  // a ring of new ones, else 0: then add it again. Async-signal-safe.
  Id Fresh(uint32_t low) const noexcept {
    const Id next = next_.load(std::memory_order_relaxed);
    const uint32_t age = static_cast<uint32_t>(next) - low;
    return age <= words() / 2 ? next - age : 0;
  }

  // Sets `parts` to views of `storage`. False if the entry has been
  // overwritten.
  bool Read(Id id, std::string& storage,
            std::vector<std::string_view>& parts) const;

  // The same for the first part alone. Empty if it has been overwritten.
  std::string_view ReadFirst(Id id, std::string& storage) const;

  size_t bytes() const { return memory_.size(); }

 private:
  // An entry is its id, the sizes of its parts, and their bytes.
  struct Header {
    Id id;
    uint16_t count;
    uint16_t sizes[7];
  };

  size_t words() const noexcept { return memory_.size() / 8; }
  std::atomic<uint64_t>* At(Id id) const noexcept {
    return memory_.As<std::atomic<uint64_t>>() + (id & (words() - 1));
  }
  // Copies the header and the first `part_count` parts, or all if there are
  // fewer. False if the entry has been overwritten.
  bool Copy(Id id, size_t part_count, Header& header,
            std::string& storage) const;

  // Words are stored with release and loaded with acquire. So a reader that
  // sees any word of a newer entry also sees that entry's step of `next_`.
  const internal::Mapping memory_;
  std::atomic<Id> next_{1};  // Counts words.
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_NAME_RING_H_
