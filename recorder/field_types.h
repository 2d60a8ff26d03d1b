// The C++ types of event fields, and which arguments fit each.
#ifndef JFRW_RECORDER_FIELD_TYPES_H_
#define JFRW_RECORDER_FIELD_TYPES_H_

#include <bit>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

#include "jfr_format/event_type.h"
#include "jfr_format/frame_type.h"
#include "recorder/buffers/record.h"
#include "recorder/types.h"

namespace jfrw {

// The value of a field that names a class, such as "java/lang/Object". An empty
// name is null.
struct ClassName {
  std::string_view name;
};

namespace internal {

template <typename T>
constexpr std::optional<FieldKind> KindOf() {
  if (std::same_as<T, bool>) return FieldKind::kBool;
  if (std::same_as<T, int8_t>) return FieldKind::kInt8;
  if (std::same_as<T, uint8_t>) return FieldKind::kUint8;
  if (std::same_as<T, int16_t>) return FieldKind::kInt16;
  if (std::same_as<T, uint16_t>) return FieldKind::kUint16;
  if (std::same_as<T, char16_t>) return FieldKind::kChar;
  if (std::same_as<T, uint32_t>) return FieldKind::kUint32;
  if (std::same_as<T, int32_t>) return FieldKind::kInt32;
  if (std::same_as<T, int64_t>) return FieldKind::kInt64;
  if (std::same_as<T, uint64_t>) return FieldKind::kUint64;
  if (std::same_as<T, float>) return FieldKind::kFloat;
  if (std::same_as<T, double>) return FieldKind::kDouble;
  if (std::same_as<T, std::string_view>) return FieldKind::kString;
  if (std::same_as<T, ClassName>) return FieldKind::kClass;
  if (std::same_as<T, const Thread*>) return FieldKind::kThread;
  if (std::same_as<T, ThreadState>) return FieldKind::kThreadState;
  return std::nullopt;
}

template <typename T>
inline constexpr bool kIsScalar = IsScalar(*KindOf<T>());

// A scalar whose every value fits its field.
template <typename T>
inline constexpr bool kNeedsNoCheck =
    kIsScalar<T> && !std::same_as<T, ThreadState>;

template <typename T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

}  // namespace internal

// bool, int8_t to uint64_t, char16_t, float, double, std::string_view,
// ClassName, const Thread* or ThreadState.
template <typename T>
concept FieldType = internal::KindOf<T>().has_value();

// A number fits a field of its own sort that is at least as wide. A string
// field also takes a C string, which may be null, or a StringHandle.
template <typename Value, typename T>
concept FitsField =
    std::same_as<Value, T> ||
    (sizeof(Value) <= sizeof(T) &&
     ((internal::Integer<T> && internal::Integer<Value>) ||
      (std::floating_point<T> && std::floating_point<Value>))) ||
    (std::same_as<T, std::string_view> && std::same_as<Value, StringHandle>) ||
    (!std::is_scalar_v<T> && std::convertible_to<const Value&, T>) ||
    (std::is_pointer_v<T> && std::convertible_to<const Value&, T>);

namespace internal {

template <typename T, typename Argument>
Value ToValue(const Argument& argument) noexcept {
  if constexpr (std::floating_point<T>) {
    return {std::bit_cast<uint64_t>(static_cast<double>(argument))};
  } else if constexpr (kIsScalar<T>) {
    return {static_cast<uint64_t>(static_cast<T>(argument))};
  } else if constexpr (std::same_as<T, const Thread*>) {
    return {.data = static_cast<T>(argument)};
  } else if constexpr (std::same_as<T, ClassName>) {
    return Value::Text(argument.name);
  } else if constexpr (std::same_as<Argument, StringHandle>) {
    return Value::Registered(argument);
  } else if constexpr (std::convertible_to<const Argument&, const char*>) {
    return Value::CString(argument);
  } else {
    return Value::Text(argument);
  }
}

}  // namespace internal
}  // namespace jfrw

#endif  // JFRW_RECORDER_FIELD_TYPES_H_
