#ifndef JFRW_RECORDER_FIELD_VALUE_H_
#define JFRW_RECORDER_FIELD_VALUE_H_

#include <bit>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/types/span.h"
#include "recorder/field_types.h"
#include "recorder/types.h"

namespace jfrw {

namespace internal {
class ValuePacker;
}

struct NamedValue;

// The value of a field of any kind. It borrows its text, its thread and the
// values in it, so build it in the call that takes it.
class FieldValue {
 public:
  // For a field that the runtime has no value for. docs/event-types.md says
  // what is written.
  FieldValue() = default;

  // NOLINTBEGIN(google-explicit-constructor): these make lists of values short.
  template <std::integral T>
  FieldValue(T number) noexcept
      : FieldValue(kInteger, static_cast<uint64_t>(number)) {}
  FieldValue(ThreadState state) noexcept
      : FieldValue(static_cast<int>(state)) {}
  template <std::floating_point T>
  FieldValue(T number) noexcept
      : FieldValue(kReal,
                   std::bit_cast<uint64_t>(static_cast<double>(number))) {}
  // Text is for a string, a class's name, or a constant that is one string.
  FieldValue(const char* text) noexcept : FieldValue(kCString, 0, text) {}
  FieldValue(std::string_view text) noexcept
      : FieldValue(kText, text.size(), text.empty() ? "" : text.data()) {}
  FieldValue(const std::string& text) noexcept
      : FieldValue(std::string_view(text)) {}
  FieldValue(StringHandle text) noexcept
      : FieldValue(kRegisteredText, text.value) {}
  FieldValue(const Thread* thread) noexcept : FieldValue(kThread, 0, thread) {}
  FieldValue(ConstantHandle constant) noexcept
      : FieldValue(kRegisteredConstant, constant.value) {}
  // NOLINTEND(google-explicit-constructor)

  // The elements of an array, or all fields of a struct, constant or class.
  static FieldValue List(absl::Span<const FieldValue> values) noexcept {
    return {kList, values.size(), values.data()};
  }
  // Any of those fields, in any order. The JDK's order is the fastest.
  static FieldValue Named(absl::Span<const NamedValue> values) noexcept;
  // Equal constants are one constant, unless their ids differ. Two class
  // loaders of one type and name need this. The id itself is not written.
  static FieldValue Distinct(uint64_t id, const FieldValue& fields) noexcept {
    return {kDistinct, id, &fields};
  }

 private:
  friend class DynamicEvent;
  friend class internal::ValuePacker;

  // The tags and the layout are those of jfrw_value.
  enum Tag : uint64_t {  // NOLINT(performance-enum-size)
    kInteger = 1,
    kReal,
    kCString,
    kText,
    kRegisteredText,
    kThread,
    kRegisteredConstant,
    kList,
    kNamed,
    kDistinct,
    kNone,
  };

  FieldValue(Tag tag, uint64_t word, const void* data = nullptr) noexcept
      : tag_(tag), word_(word), data_(data) {}

  uint64_t tag_ = kNone;
  uint64_t word_ = 0;
  const void* data_ = nullptr;
};

struct NamedValue {
  const char* name;
  FieldValue value;
};

inline FieldValue FieldValue::Named(
    absl::Span<const NamedValue> values) noexcept {
  return {kNamed, values.size(), values.data()};
}

}  // namespace jfrw

#endif  // JFRW_RECORDER_FIELD_VALUE_H_
