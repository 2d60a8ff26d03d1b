#include "jfr_format/validation.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "jfr_format/java_names.h"
#include "jfr_format/standard_events.h"

namespace jfrw::format {
namespace {

using enum FieldKind;
using internal::Quote;

// Each of these functions returns the problem, or nothing if there is none.

std::string TextProblem(std::string_view name, std::string_view label,
                        std::string_view description) {
  if (name.size() > kMaxNameBytes || label.size() > kMaxNameBytes) {
    return absl::StrCat("a name or label has at most ", kMaxNameBytes,
                        " bytes");
  }
  if (description.size() > kMaxDescriptionBytes) {
    return absl::StrCat("a description has at most ", kMaxDescriptionBytes,
                        " bytes");
  }
  return "";
}

std::string UnitProblem(const Field& field) {
  const bool wide = field.kind == kInt64 || field.kind == kUint64;
  switch (field.unit) {
    case Unit::kNone:
      return "";
    case Unit::kBytes:
    case Unit::kHertz:
    case Unit::kNanoseconds:
    case Unit::kMilliseconds:
    case Unit::kSeconds:
    case Unit::kTicks:
      return wide || field.kind == kInt32 ? "" : "its unit needs an integer";
    case Unit::kTickTime:
    case Unit::kEpochMillis:
    case Unit::kAddress:
      return wide ? "" : "its unit needs a 64-bit integer";
    case Unit::kFraction:
      return field.kind == kFloat || field.kind == kDouble
                 ? ""
                 : "a fraction needs a float or a double";
  }
  return "its unit is unknown";
}

std::string FieldProblem(const Field& field, size_t position) {
  if (field.kind > kStackTrace) return "its kind is unknown";
  if (!IsIdentifier(field.name)) {
    return "a name has only ASCII letters, digits, '_' and '$', and does not "
           "start with a digit; put other text in the label";
  }
  if (field.name == "startTime") return "every event already has this field";
  if ((field.name == "duration") != (field.kind == kDuration) ||
      (field.kind == kDuration && position != 0)) {
    return "readers take \"duration\" as the time that the event lasted, and "
           "only as the first field; make the event timed, or use another name";
  }
  if ((field.name == "stackTrace") != (field.kind == kStackTrace)) {
    return "readers take \"stackTrace\", and no other field, as the event's "
           "stack";
  }
  if (field.name == "eventThread" && field.kind != kEventThread) {
    return "readers take \"eventThread\" as the event's thread; use another "
           "name";
  }
  std::string problem = TextProblem(field.name, field.label, field.description);
  return problem.empty() ? UnitProblem(field) : problem;
}

bool IsReservedTypeName(std::string_view name) {
  constexpr std::string_view kPrimitives[] = {
      "boolean", "byte", "char", "short", "int", "long", "float", "double"};
  return name.starts_with("java.") || name.starts_with("jdk.types.") ||
         name.starts_with("jdk.jfr.") ||
         std::ranges::find(kPrimitives, name) != std::end(kPrimitives);
}

std::string StandardFieldsProblem(const EventType& type) {
  const auto standard = StandardEventType(type.name);
  const auto same = [](const Field& a, const Field& b) {
    return a.name == b.name && a.kind == b.kind && a.unit == b.unit;
  };
  if (!standard || std::ranges::equal(standard->fields, type.fields, same)) {
    return "";
  }
  const auto name_of = [](std::string* out, const Field& field) {
    out->append(field.name);
  };
  return absl::StrCat("readers expect exactly the JDK's fields (",
                      absl::StrJoin(standard->fields, ", ", name_of),
                      "); declare it as a standard event");
}

std::string TypeProblem(const EventType& type) {
  if (!IsQualifiedName(type.name)) {
    return "the name must look like a Java class name, such as "
           "com.example.Request";
  }
  if (IsReservedTypeName(type.name)) {
    return "the name is reserved for the format's own types";
  }
  std::string problem = TextProblem(type.name, type.label, type.description);
  if (!problem.empty()) return problem;
  if (type.category.size() > kMaxCategoryDepth ||
      std::ranges::any_of(type.category, [](const std::string& level) {
        return level.empty() || level.size() > kMaxNameBytes;
      })) {
    return absl::StrCat("a category has at most ", kMaxCategoryDepth,
                        " levels, each of 1 to ", kMaxNameBytes, " bytes");
  }
  if (type.fields.size() > kMaxFields) {
    return absl::StrCat("it has more than ", kMaxFields, " fields");
  }
  absl::flat_hash_set<std::string_view> names;
  for (size_t i = 0; i < type.fields.size(); ++i) {
    const Field& field = type.fields[i];
    problem = FieldProblem(field, i);
    if (problem.empty() && !names.insert(field.name).second) {
      problem = "the name is used twice";
    }
    if (!problem.empty()) {
      return absl::StrCat("field ", Quote(field.name), ": ", problem);
    }
  }
  return StandardFieldsProblem(type);
}

}  // namespace

absl::Status Validate(const EventType& type) {
  const std::string problem = TypeProblem(type);
  if (problem.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("event type ", Quote(type.name), ": ", problem));
}

}  // namespace jfrw::format
