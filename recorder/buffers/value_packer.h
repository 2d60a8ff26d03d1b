#ifndef JFRW_RECORDER_BUFFERS_VALUE_PACKER_H_
#define JFRW_RECORDER_BUFFERS_VALUE_PACKER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "recorder/buffers/mistakes.h"
#include "recorder/buffers/value_layout.h"
#include "recorder/field_value.h"

namespace jfrw::internal {

// Checks FieldValues against a layout, and turns them into the words of
// record.h. A commit uses one to measure and then another to write.
// Async-signal-safe.
class ValuePacker {
 public:
  // Measures. A registered string must have `string_tag`.
  explicit ValuePacker(uint32_t string_tag) noexcept
      : string_tag_(string_tag) {}
  // Never writes outside `out`, even if the values have grown since.
  explicit ValuePacker(std::span<uint64_t> out) noexcept : out_(out) {}

  // Each returns false for a mistake. It stops early, returning true, once it
  // is past kMaxEventBytes.
  bool PackFields(const ValueLayout& layout, const FieldValue& fields) noexcept;
  bool Pack(const Slot& slot, const FieldValue& value) noexcept;

  size_t words() const noexcept { return words_; }
  // Of the registered strings in constants, which are not written as handles.
  size_t copied_words() const noexcept { return copied_words_; }
  size_t deepest() const noexcept { return deepest_; }
  const Mistake& mistake() const noexcept { return mistake_; }

 private:
  bool PackOne(const Slot& slot, const FieldValue& value) noexcept;
  bool PackScalar(const Slot& slot, const FieldValue& value) noexcept;
  bool PackText(const FieldValue& value, size_t limit) noexcept;
  bool PackThread(const FieldValue& value) noexcept;
  bool PackHandle(const ValueLayout& type, uint64_t handle) noexcept;
  bool PackCompound(const Slot& slot, const FieldValue& value,
                    bool as_array) noexcept;
  bool PackNamed(const ValueLayout& layout,
                 std::span<const NamedValue> values) noexcept;
  bool PackField(const ValueLayout& layout, const Slot& slot,
                 const FieldValue& value) noexcept;

  // Null if only measuring, or if there is no room.
  uint64_t* Take(size_t count) noexcept {
    words_ += count;
    return words_ <= out_.size() ? &out_[words_ - count] : nullptr;
  }
  bool Put(uint64_t word) noexcept {
    if (uint64_t* const place = Take(1)) *place = word;
    return true;
  }
  bool Reach(size_t depth) noexcept;
  bool is_too_large() const noexcept { return words_ > kMaxEventBytes / 8; }
  bool Refuse(const char* problem) noexcept {
    mistake_.problem = problem;
    return false;
  }

  std::optional<uint32_t> string_tag_;
  std::span<uint64_t> out_;
  size_t words_ = 0;
  size_t copied_words_ = 0;
  size_t open_constants_ = 0;
  size_t depth_ = 0;
  size_t deepest_ = 0;
  Mistake mistake_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_VALUE_PACKER_H_
