// Declarations of event types, and of the types that their fields use.
#ifndef JFRW_JFR_FORMAT_EVENT_TYPE_H_
#define JFRW_JFR_FORMAT_EVENT_TYPE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace jfrw {

// docs/event-types.md says which readers refuse which shapes.
enum class FieldKind : uint8_t {
  kBool,
  kInt32,
  kInt64,
  kUint64,
  kFloat,
  kDouble,
  kString,
  kClass,
  kThread,
  kThreadState,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kUint32,
  kChar,  // A UTF-16 unit.
  // Of the ValueType that Field::type names.
  kStruct,    // Written in full each time.
  kConstant,  // Written once in a chunk, and referred to.
  // The recorder fills these in; a commit passes no value for them.
  kDuration,
  kEventThread,
  kStackTrace,
};

constexpr bool TakesValue(FieldKind kind) {
  return kind < FieldKind::kDuration;
}

// What a number measures.
enum class Unit : uint8_t {
  kNone,
  kBytes,
  kHertz,
  kNanoseconds,
  kMilliseconds,
  kSeconds,
  kTicks,        // A span of the recording's clock.
  kTickTime,     // A reading of the recording's clock.
  kEpochMillis,  // A point in time, in milliseconds since 1970.
  kAddress,
  kFraction,  // 1.0 is shown as 100%.
  kMicroseconds,
  kBits,
  kBytesPerSecond,
  kBitsPerSecond,
};

// Of a type that the JDK has, such as "jdk.types.GcId", or of a declared one.
struct Annotation {
  std::string type;
  // One for each field of the type, as text. If the last is an array, it takes
  // the rest.
  std::vector<std::string> values;

  bool operator==(const Annotation&) const = default;
};

struct Field {
  std::string name;  // ASCII letters, digits, '_' and '$'; no leading digit.
  FieldKind kind = FieldKind::kInt64;
  std::string label;
  Unit unit = Unit::kNone;
  std::string description;
  // NOLINTBEGIN(readability-redundant-member-init): may be left out.
  std::string type = {};  // Only for kStruct and kConstant.
  bool array = false;
  std::vector<Annotation> annotations = {};
  // NOLINTEND(readability-redundant-member-init)

  bool operator==(const Field&) const = default;
};

struct EventType {
  std::string name;  // Like a Java class name: "com.example.Request".
  std::string label;
  std::string description;
  std::vector<std::string> category;  // A path in JMC's event browser.
  std::vector<Field> fields;          // After `startTime`, which all have.
  std::vector<Annotation> annotations = {};  // NOLINT: may be left out.

  bool operator==(const EventType&) const = default;
};

// The type of a struct, a constant or an annotation. A constant whose type has
// one string field is shown as that string, and takes text as its value.
struct ValueType {
  std::string name;
  std::string label;
  std::string description;
  std::vector<Field> fields;
  std::vector<Annotation> annotations;
  // A relation, as GcId is, is an annotation type that itself has the
  // annotation "jdk.jfr.Relational".
  bool is_annotation = false;

  bool operator==(const ValueType&) const = default;
};

// A declaration past one of these limits is refused.
inline constexpr size_t kMaxFields = 256;
inline constexpr size_t kMaxCategoryDepth = 16;
inline constexpr size_t kMaxNameBytes = 256;  // Names, labels, categories.
inline constexpr size_t kMaxDescriptionBytes = 4096;
inline constexpr size_t kMaxAnnotations = 16;  // Of one field or type.
inline constexpr size_t kMaxAnnotationValues = 64;
inline constexpr size_t kMaxStructDepth = 8;
inline constexpr size_t kMaxFlattenedFields = 4096;  // With those of structs.

// The fields that readers find by name. The duration must come first.
Field DurationField();
Field EventThreadField();
Field StackTraceField();

}  // namespace jfrw

#endif  // JFRW_JFR_FORMAT_EVENT_TYPE_H_
