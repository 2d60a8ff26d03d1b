#ifndef JFRW_RECORDER_DYNAMIC_EVENT_H_
#define JFRW_RECORDER_DYNAMIC_EVENT_H_

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string_view>

#include "recorder/event.h"

namespace jfrw {

// A value for a field whose kind is known only at run time. It borrows its text
// or thread.
class FieldValue {
 public:
  // Fits no field.
  FieldValue() = default;

  // For a field of any integer kind, bool or thread state.
  static FieldValue Integer(int64_t value) noexcept {
    return {Bit(FieldKind::kBool) | Bit(FieldKind::kInt32) |
                Bit(FieldKind::kInt64) | Bit(FieldKind::kUint64) |
                Bit(FieldKind::kThreadState),
            {static_cast<uint64_t>(value)}};
  }
  static FieldValue Real(double value) noexcept {
    return {Bit(FieldKind::kFloat) | Bit(FieldKind::kDouble),
            {std::bit_cast<uint64_t>(value)}};
  }
  // For a string or a class. Text whose data() is null is written as null.
  static FieldValue Text(std::string_view text) noexcept {
    return {Bit(FieldKind::kString) | Bit(FieldKind::kClass),
            text.data() == nullptr ? internal::Value::CString(nullptr)
                                   : internal::Value::Text(text)};
  }
  static FieldValue Registered(StringHandle text) noexcept {
    return {Bit(FieldKind::kString), internal::Value::Registered(text)};
  }
  static FieldValue OfThread(const Thread* thread) noexcept {
    return {Bit(FieldKind::kThread), {.data = thread}};
  }

 private:
  friend class DynamicEvent;

  static constexpr uint32_t Bit(FieldKind kind) {
    return 1U << static_cast<int>(kind);
  }
  FieldValue(uint32_t kinds, internal::Value value)
      : kinds_(kinds), value_(value) {}

  uint32_t kinds_ = 0;  // Those that it fits.
  internal::Value value_;
};

// An array, a vector or a view that computes them.
template <typename T>
concept FieldValues = std::ranges::random_access_range<const T> &&
                      std::same_as<std::ranges::range_value_t<T>, FieldValue>;

enum class CommitResult : uint8_t { kRecorded, kNotRecorded, kWrongValues };

// An event type from Recorder::DeclareDynamic(). It commits as Event does,
// but checks its values at run time: one for each field that takes one.
class DynamicEvent : public EventBase {
 public:
  template <FieldValues Values>
  CommitResult CommitSince(int64_t start, const Values& values) const noexcept {
    if (!enabled()) return CommitResult::kNotRecorded;
    const std::span<const FieldKind> kinds = gate_->value_kinds;
    if (std::size(values) != kinds.size()) return CommitResult::kWrongValues;
    for (size_t i = 0; i < kinds.size(); ++i) {
      if (!internal::IsScalar(kinds[i]))
        return CommitWith({.start = start}, values);
      if (!Fits(values[i], kinds[i])) return CommitResult::kWrongValues;
    }
    return ResultOf(internal::CommitScalars(
        *gate_, start, kinds.size(), [&](uint64_t* out) {
          for (const FieldValue& value : values) *out++ = value.value_.word;
        }));
  }

  template <FieldValues Values>
  [[gnu::noinline]] CommitResult CommitWith(
      const CommitOptions& options, const Values& values) const noexcept {
    if (!enabled()) return CommitResult::kNotRecorded;
    const std::span<const FieldKind> kinds = gate_->value_kinds;
    if (std::size(values) != kinds.size()) return CommitResult::kWrongValues;
    // Sized to the event, not to kMaxFields: the caller's stack may be small.
    auto* const packed = static_cast<internal::Value*>(
        __builtin_alloca(sizeof(internal::Value) * (kinds.size() + 1)));
    for (size_t i = 0; i < kinds.size(); ++i) {
      const FieldValue value = values[i];
      if (!Fits(value, kinds[i])) return CommitResult::kWrongValues;
      packed[i] = value.value_;
    }
    return ResultOf(internal::Commit(*gate_, options, packed));
  }

 private:
  static bool Fits(const FieldValue& value, FieldKind kind) {
    return (value.kinds_ & FieldValue::Bit(kind)) != 0;
  }
  static CommitResult ResultOf(bool stored) {
    return stored ? CommitResult::kRecorded : CommitResult::kNotRecorded;
  }
};

}  // namespace jfrw

#endif  // JFRW_RECORDER_DYNAMIC_EVENT_H_
