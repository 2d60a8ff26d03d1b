#include "jfr_format/schema.h"

#include <algorithm>
#include <concepts>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/built_in_types.h"
#include "jfr_format/standard_events.h"
#include "jfr_format/type_ids.h"
#include "jfr_format/validation.h"

namespace jfrw::format {
namespace {

using enum FieldKind;
using internal::Quote;

// In the order of the enumerators.
constexpr std::string_view kTypeOfKind[] = {"boolean",
                                            "int",
                                            "long",
                                            "long",
                                            "float",
                                            "double",
                                            "java.lang.String",
                                            "java.lang.Class",
                                            "java.lang.Thread",
                                            "jdk.types.ThreadState",
                                            "byte",
                                            "byte",
                                            "short",
                                            "short",
                                            "int",
                                            "char",
                                            "",
                                            "",
                                            "long",
                                            "java.lang.Thread",
                                            "jdk.types.StackTrace"};
static_assert(std::size(kTypeOfKind) == static_cast<size_t>(kStackTrace) + 1);

constexpr struct {
  Unit unit;
  TypeId annotation;
  std::string_view value;
} kContentTypes[] = {
    {Unit::kBytes, kDataAmountAnnotation, "BYTES"},
    {Unit::kBits, kDataAmountAnnotation, "BITS"},
    {Unit::kBytesPerSecond, kDataAmountAnnotation, "BYTES"},
    {Unit::kBytesPerSecond, kFrequencyAnnotation},
    {Unit::kBitsPerSecond, kDataAmountAnnotation, "BITS"},
    {Unit::kBitsPerSecond, kFrequencyAnnotation},
    {Unit::kHertz, kFrequencyAnnotation},
    {Unit::kNanoseconds, kTimespanAnnotation, "NANOSECONDS"},
    {Unit::kMicroseconds, kTimespanAnnotation, "MICROSECONDS"},
    {Unit::kMilliseconds, kTimespanAnnotation, "MILLISECONDS"},
    {Unit::kSeconds, kTimespanAnnotation, "SECONDS"},
    {Unit::kTicks, kTimespanAnnotation, "TICKS"},
    {Unit::kTickTime, kTimestampAnnotation, "TICKS"},
    {Unit::kEpochMillis, kTimestampAnnotation, "MILLISECONDS_SINCE_EPOCH"},
    {Unit::kAddress, kMemoryAddressAnnotation},
    {Unit::kFraction, kPercentageAnnotation},
};

bool IsUnsigned(FieldKind kind) {
  return kind == kUint8 || kind == kUint16 || kind == kUint32 ||
         kind == kUint64;
}

bool IsPooled(FieldKind kind) {
  return kind == kClass || kind == kThread || kind == kThreadState ||
         kind == kConstant || kind == kEventThread || kind == kStackTrace;
}

// The other built-in types have kinds of their own, or belong to stacks.
bool IsOpenBuiltIn(uint64_t id) {
  return id == kClassType || id == kClassLoaderType || id == kPackageType ||
         id == kModuleType || id == kMethodType || id == kSymbolType;
}

// The JDK refuses a whole file for an annotation's value that it cannot parse.
bool Parses(const std::string& text, std::string_view type) {
  if (type == "java.lang.String") return true;
  if (type == "boolean") return text == "true" || text == "false";
  if (text.find_first_not_of("0123456789+-.eE") != std::string::npos)
    return false;
  if (double real = 0; type == "float" || type == "double")
    return absl::SimpleAtod(text, &real);
  const int bits = type == "byte"    ? 8
                   : type == "short" ? 16
                   : type == "int"   ? 32
                                     : 64;
  int64_t number = 0;
  return absl::SimpleAtoi(text, &number) &&
         (number < 0 ? ~number : number) >> (bits - 1) == 0;
}

}  // namespace

Schema::Schema() : types_(BuiltInTypes()), next_event_id_(kFirstEventType) {
  for (const auto& [id, type] : types_.by_id()) by_name_[type.name] = &type;
}

// The id comes from the name, because the JDK fails on a file in which two runs
// give one id to different constant types.
Type& Schema::NewValueType(std::string_view name) {
  constexpr uint32_t kLeastId = 1 << 16;
  constexpr uint32_t kIdCount = (1 << 28) - kLeastId;
  uint32_t hash = 2166136261;  // FNV-1a.
  for (const char c : name) hash = (hash ^ static_cast<uint8_t>(c)) * 16777619;
  uint64_t id = kLeastId + hash % kIdCount;
  while (types_.Find(id) != nullptr) ++id;
  Type& type = types_.WithId(id);
  type.name = types_.Keep(std::string(name));
  by_name_[type.name] = &type;
  return type;
}

const Type* Schema::Find(std::string_view name) {
  if (const auto known = by_name_.find(name); known != by_name_.end())
    return known->second;
  if (name == "byte" || name == "char") return &NewValueType(name);
  const std::optional<ValueType> standard = StandardValueType(name);
  return standard ? &Add(*standard) : nullptr;
}

const Type* Schema::FindValueType(std::string_view name) {
  const Type* const type = Find(name);
  if (type == nullptr || !type->super_type.empty() || type->fields.empty())
    return nullptr;
  return type->id >= kFirstEventType || IsOpenBuiltIn(type->id) ? type
                                                                : nullptr;
}

std::string Schema::AnnotationsProblem(
    const std::vector<jfrw::Annotation>& annotations) {
  for (const auto& [name, values] : annotations) {
    const std::string what = "annotation " + Quote(name);
    const Type* const type = Find(name);
    if (type == nullptr || type->super_type != kAnnotationSuperType)
      return what + " is not a standard or declared annotation type";
    if (type->id < kFirstEventType && type->id != kContentTypeAnnotation)
      return what +
             " comes from the label, description, category, kind or unit";
    if (std::ranges::count(annotations, name, &jfrw::Annotation::type) > 1)
      return what + " is given twice";
    const std::vector<Member>& fields = type->fields;
    const bool takes_rest = !fields.empty() && fields.back().array;
    if (values.size() < fields.size() ||
        (values.size() > fields.size() && !takes_rest))
      return absl::StrCat(what, " needs a value for each of its ",
                          fields.size(), " fields");
    for (size_t i = 0; i < values.size(); ++i) {
      const Member& field = fields[std::min(i, fields.size() - 1)];
      if (!Parses(values[i], field.type->name))
        return absl::StrCat(what, ": ", Quote(values[i]), " is no ",
                            field.type->name);
    }
  }
  return "";
}

std::string Schema::FieldProblem(const Field& field, std::string_view owner) {
  if (!field.type.empty() &&
      !(field.kind == kConstant && field.type == owner)) {
    const Type* const type = FindValueType(field.type);
    if (type == nullptr)
      return Quote(field.type) +
             " is not a standard or declared type of struct or constant";
    if (field.kind == kStruct && (type->id < kFirstEventType || type->simple))
      return Quote(field.type) + " can only be a constant";
  }
  return AnnotationsProblem(field.annotations);
}

Schema::Extent Schema::ExtentOf(const std::vector<Field>& fields) {
  Extent extent;
  for (const Field& field : fields) {
    const Extent inner =
        field.kind == kStruct ? extents_[Find(field.type)] : Extent{0, 1};
    extent.depth = std::max(extent.depth, inner.depth + 1);
    extent.fields += inner.fields;
  }
  return extent;
}

template <typename Declaration>
std::string Schema::Problem(const Declaration& type) {
  if (by_name_.contains(type.name)) return "another type has this name";
  const std::string_view owner =
      std::same_as<Declaration, ValueType> ? type.name : std::string_view();
  for (const Field& field : type.fields) {
    const std::string problem = FieldProblem(field, owner);
    if (!problem.empty())
      return absl::StrCat("field ", Quote(field.name), ": ", problem);
  }
  if (const Extent extent = ExtentOf(type.fields);
      extent.depth > kMaxStructDepth || extent.fields > kMaxFlattenedFields) {
    return absl::StrCat("with its structs it has more than ", kMaxStructDepth,
                        " levels or ", kMaxFlattenedFields, " fields");
  }
  return AnnotationsProblem(type.annotations);
}

absl::Status Schema::Check(const EventType& type) {
  JFRW_RETURN_IF_ERROR(Validate(type));
  return Refusal("event type ", type.name, Problem(type));
}

absl::Status Schema::Check(const ValueType& type) {
  JFRW_RETURN_IF_ERROR(Validate(type));
  return Refusal("type ", type.name, Problem(type));
}

Annotation Schema::ToAnnotation(const Type& type,
                                const std::vector<std::string>& values) {
  Annotation annotation{&type};
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t position = std::min(i, type.fields.size() - 1);
    const Member& field = type.fields[position];
    annotation.values.emplace_back(
        field.array ? types_.Keep(absl::StrCat(field.name, "-", i - position))
                    : field.name,
        types_.Keep(values[i]));
  }
  return annotation;
}

template <typename Declaration>
std::vector<Annotation> Schema::AnnotationsOf(const Declaration& declaration) {
  std::vector<Annotation> annotations;
  if (!declaration.label.empty())
    annotations.push_back(
        ToAnnotation(types_.WithId(kLabelAnnotation), {declaration.label}));
  if (!declaration.description.empty())
    annotations.push_back(ToAnnotation(types_.WithId(kDescriptionAnnotation),
                                       {declaration.description}));
  for (const auto& [name, values] : declaration.annotations)
    annotations.push_back(ToAnnotation(*Find(name), values));
  return annotations;
}

Member Schema::ToMember(const Field& field) {
  const std::string_view type = field.type.empty()
                                    ? kTypeOfKind[static_cast<int>(field.kind)]
                                    : field.type;
  Member member{types_.Keep(field.name), Find(type), IsPooled(field.kind),
                field.array, AnnotationsOf(field)};
  if (IsUnsigned(field.kind))
    member.annotations.push_back({types_.Find(kUnsignedAnnotation)});
  const Unit unit = field.kind == kDuration ? Unit::kTicks : field.unit;
  for (const auto& row : kContentTypes) {
    if (row.unit != unit) continue;
    Annotation& annotation =
        member.annotations.emplace_back(types_.Find(row.annotation));
    if (!row.value.empty()) annotation.values.emplace_back("value", row.value);
  }
  return member;
}

const Type& Schema::Add(const EventType& type) {
  Type made{.id = next_event_id_,
            .name = types_.Keep(type.name),
            .super_type = kEventSuperType,
            .annotations = AnnotationsOf(type)};
  if (!type.category.empty())
    made.annotations.push_back(
        ToAnnotation(types_.WithId(kCategoryAnnotation), type.category));
  made.fields.reserve(type.fields.size() + 1);
  made.fields.push_back(
      ToMember({"startTime", kInt64, "Start Time", Unit::kTickTime}));
  for (const Field& field : type.fields) made.fields.push_back(ToMember(field));
  const Type& added = types_.WithId(next_event_id_) = std::move(made);
  ++next_event_id_;
  by_name_[added.name] = &added;
  return added;
}

// The type has its name first, since its fields may lead back to it.
const Type& Schema::Add(const ValueType& type) {
  Type& added = NewValueType(type.name);
  const std::vector<Field>& fields = type.fields;
  if (type.is_annotation) added.super_type = kAnnotationSuperType;
  added.simple = !type.is_annotation && fields.size() == 1 &&
                 fields[0].kind == kString && !fields[0].array;
  added.annotations = AnnotationsOf(type);
  for (const Field& field : fields) added.fields.push_back(ToMember(field));
  const Extent extent = ExtentOf(fields);
  extents_[&added] = extent;
  return added;
}

}  // namespace jfrw::format
