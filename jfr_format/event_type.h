// The description of an event type, as it appears in a recording's metadata.
#ifndef JFRW_JFR_FORMAT_EVENT_TYPE_H_
#define JFRW_JFR_FORMAT_EVENT_TYPE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace jfrw {

// Every reader accepts these kinds. Arrays and pooled structs are missing on
// purpose: each breaks `jfr print`, JMC or async-profiler.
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
  // The recorder fills these in; a commit passes no value for them.
  kDuration,
  kEventThread,
  kStackTrace,
};

constexpr bool TakesValue(FieldKind kind) {
  return kind < FieldKind::kDuration;
}

// What a number measures. kFraction goes on floating-point fields; the points
// in time and kAddress on 64-bit integers; the others on any integer.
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
};

struct Field {
  std::string name;  // ASCII letters, digits, '_' and '$'; no leading digit.
  FieldKind kind = FieldKind::kInt64;
  std::string label;
  Unit unit = Unit::kNone;
  std::string description;

  bool operator==(const Field&) const = default;
};

struct EventType {
  std::string name;  // Like a Java class name: "com.example.Request".
  std::string label;
  std::string description;
  std::vector<std::string> category;  // A path in JMC's event browser.
  std::vector<Field> fields;          // After `startTime`, which all have.

  bool operator==(const EventType&) const = default;
};

// A declaration past one of these limits is refused.
inline constexpr size_t kMaxFields = 256;
inline constexpr size_t kMaxCategoryDepth = 16;
inline constexpr size_t kMaxNameBytes = 256;  // Names, labels, categories.
inline constexpr size_t kMaxDescriptionBytes = 4096;

// The fields that readers find by name. The duration must come first.
Field DurationField();
Field EventThreadField();
Field StackTraceField();

}  // namespace jfrw

#endif  // JFRW_JFR_FORMAT_EVENT_TYPE_H_
