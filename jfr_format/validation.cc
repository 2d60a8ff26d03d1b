#include "jfr_format/validation.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "jfr_format/java_names.h"
#include "jfr_format/jdk_types.h"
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

std::string AnnotationsProblem(
    const std::vector<jfrw::Annotation>& annotations) {
  const auto is_too_large = [](const jfrw::Annotation& annotation) {
    return annotation.values.size() > kMaxAnnotationValues ||
           std::ranges::any_of(annotation.values, [](const std::string& text) {
             return text.size() > kMaxDescriptionBytes;
           });
  };
  if (annotations.size() <= kMaxAnnotations &&
      std::ranges::none_of(annotations, is_too_large))
    return "";
  return absl::StrCat("it can have ", kMaxAnnotations,
                      " annotations, each with ", kMaxAnnotationValues,
                      " values of ", kMaxDescriptionBytes, " bytes");
}

bool IsNumber(FieldKind kind) {
  return (kind >= kInt32 && kind <= kDouble) ||
         (kind >= kInt8 && kind <= kUint32);
}

std::string ShapeProblem(const Field& field) {
  if (field.kind > kStackTrace) return "its kind is unknown";
  if (field.unit > Unit::kBitsPerSecond) return "its unit is unknown";
  if (field.unit != Unit::kNone && !IsNumber(field.kind))
    return "its unit needs a number";
  if (field.type.empty() == (field.kind == kStruct || field.kind == kConstant))
    return "a struct or a constant names its type, and no other field does";
  if (field.array && !TakesValue(field.kind)) return "it cannot be an array";
  if (!IsIdentifier(field.name)) {
    return "a name has only ASCII letters, digits, '_' and '$', and does not "
           "start with a digit; put other text in the label";
  }
  std::string problem = TextProblem(field.name, field.label, field.description);
  return problem.empty() ? AnnotationsProblem(field.annotations) : problem;
}

std::string EventFieldProblem(const Field& field, size_t position) {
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
  return "";
}

std::string MemberProblem(const Field& field, size_t /*position*/) {
  return TakesValue(field.kind) ? "" : "only an event has a field of this kind";
}

std::string AnnotationFieldProblem(const Field& field, size_t /*position*/) {
  if (field.name == "class")
    return "the format gives an annotation's type this name";
  const bool is_signed =
      field.kind <= kInt64 || field.kind == kInt8 || field.kind == kInt16;
  return is_signed || field.kind == kFloat || field.kind == kDouble ||
                 field.kind == kString
             ? ""
             : "an annotation holds only signed numbers, booleans and strings";
}

bool IsReservedTypeName(std::string_view name) {
  constexpr std::string_view kPrimitives[] = {
      "boolean", "byte", "char", "short", "int", "long", "float", "double"};
  return name.starts_with("java.") || name.starts_with("jdk.types.") ||
         name.starts_with("jdk.jfr.") ||
         std::ranges::find(kPrimitives, name) != std::end(kPrimitives);
}

bool HoldsTheSame(const Field& a, const Field& b) {
  return a.name == b.name && a.kind == b.kind && a.unit == b.unit &&
         a.type == b.type && a.array == b.array;
}

// Some readers take the fields of the types that our samplers write by
// position.
std::string PositionsProblem(const EventType& type) {
  if (!absl::StrContains(OwnJdkTypes(),
                         absl::StrCat("\n", type.name, " event")))
    return "";
  const EventType standard = StandardEventType(type.name).value_or(type);
  if (std::ranges::equal(standard.fields, type.fields, HoldsTheSame)) return "";
  const auto name_of = [](std::string* out, const Field& field) {
    out->append(field.name);
  };
  return absl::StrCat("readers expect exactly the JDK's fields (",
                      absl::StrJoin(standard.fields, ", ", name_of),
                      "); declare it as a standard event");
}

std::string FieldsProblem(const std::vector<Field>& fields,
                          std::string (*role_problem)(const Field&, size_t)) {
  if (fields.size() > kMaxFields)
    return absl::StrCat("it has more than ", kMaxFields, " fields");
  absl::flat_hash_set<std::string_view> names;
  for (size_t i = 0; i < fields.size(); ++i) {
    std::string problem = ShapeProblem(fields[i]);
    if (problem.empty()) problem = role_problem(fields[i], i);
    if (problem.empty() && !names.insert(fields[i].name).second)
      problem = "the name is used twice";
    if (!problem.empty())
      return absl::StrCat("field ", Quote(fields[i].name), ": ", problem);
  }
  return "";
}

template <typename Declaration>
std::string HeadingProblem(const Declaration& type) {
  if (!IsQualifiedName(type.name)) {
    return "the name must look like a Java class name, such as "
           "com.example.Request";
  }
  if (IsReservedTypeName(type.name)) {
    return "the name is reserved for the format's own types";
  }
  std::string problem = TextProblem(type.name, type.label, type.description);
  return problem.empty() ? AnnotationsProblem(type.annotations) : problem;
}

std::string TypeProblem(const EventType& type) {
  std::string problem = HeadingProblem(type);
  if (!problem.empty()) return problem;
  if (const std::string_view word = KeywordIn(type.name); !word.empty())
    return "JDK 21 and later refuse a file in which an event's name has the "
           "Java keyword " +
           Quote(word);
  if (type.category.size() > kMaxCategoryDepth ||
      std::ranges::any_of(type.category, [](const std::string& level) {
        return level.empty() || level.size() > kMaxNameBytes;
      })) {
    return absl::StrCat("a category has at most ", kMaxCategoryDepth,
                        " levels, each of 1 to ", kMaxNameBytes, " bytes");
  }
  problem = FieldsProblem(type.fields, EventFieldProblem);
  return problem.empty() ? PositionsProblem(type) : problem;
}

std::string TypeProblem(const ValueType& type) {
  std::string problem = HeadingProblem(type);
  if (!problem.empty()) return problem;
  if (!type.is_annotation) {
    return type.fields.empty() ? "it needs a field"
                               : FieldsProblem(type.fields, MemberProblem);
  }
  if (std::ranges::find(type.fields, true, &Field::array) -
          type.fields.begin() + 1 <
      std::ssize(type.fields))
    return "only an annotation's last field can be an array";
  return FieldsProblem(type.fields, AnnotationFieldProblem);
}

}  // namespace

absl::Status Refusal(std::string_view what, std::string_view name,
                     const std::string& problem) {
  if (problem.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(what, Quote(name), ": ", problem));
}

absl::Status Validate(const EventType& type) {
  return Refusal("event type ", type.name, TypeProblem(type));
}

absl::Status Validate(const ValueType& type) {
  return Refusal("type ", type.name, TypeProblem(type));
}

std::string DifferencesFromStandard(const EventType& type) {
  const std::optional<EventType> standard = StandardEventType(type.name);
  if (!standard) return "";
  std::vector<std::string> differences;
  for (const Field& wanted : standard->fields) {
    const auto given =
        std::ranges::find(type.fields, wanted.name, &Field::name);
    if (given == type.fields.end()) {
      differences.push_back(Quote(wanted.name) + " is missing");
    } else if (!HoldsTheSame(*given, wanted)) {
      differences.push_back(Quote(wanted.name) + " has another type or unit");
    }
  }
  if (differences.empty()) return "";
  return absl::StrCat("event type ", Quote(type.name),
                      " differs from the JDK's, so Mission Control's rules and "
                      "pages may fail on it: ",
                      absl::StrJoin(differences, ", "),
                      "; declare it as a standard event, and leave out the "
                      "values that you lack");
}

}  // namespace jfrw::format
