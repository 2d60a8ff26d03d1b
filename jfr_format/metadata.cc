#include "jfr_format/metadata.h"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "jfr_format/type_ids.h"

namespace jfrw::format {
namespace {

enum class Storage : uint8_t { kInline, kPooled, kArray };
using enum Storage;

// A field without its annotations.
struct Member {
  std::string_view name;
  TypeId type;
  Storage storage = kInline;
};

enum class Role : uint8_t { kValue, kSimple, kAnnotation, kContentAnnotation };
using enum Role;

struct BuiltInType {
  TypeId id;
  std::string_view name;
  Role role = kValue;
  std::initializer_list<Member> members;
};

constexpr Member kSymbolName = {"name", kSymbolType, kPooled};
constexpr Member kLoader = {"classLoader", kClassLoaderType, kPooled};
constexpr Member kModifiers = {"modifiers", kIntType};
constexpr Member kHidden = {"hidden", kBooleanType};
constexpr Member kTextValue = {"value", kStringType};

// Checkpoint writes constants in the order of these members.
const BuiltInType kBuiltInTypes[] = {
    {kBooleanType, "boolean"},
    {kShortType, "short"},  // Unused, but Pyroscope's parser requires it.
    {kIntType, "int"},
    {kLongType, "long"},
    {kFloatType, "float"},
    {kDoubleType, "double"},
    {kStringType, "java.lang.String"},
    {kThreadType,
     "java.lang.Thread",
     kValue,
     {{"osName", kStringType},
      {"osThreadId", kLongType},
      {"javaName", kStringType},
      {"javaThreadId", kLongType},
      {"group", kThreadGroupType, kPooled},
      {"virtual", kBooleanType}}},
    {kThreadGroupType,
     "jdk.types.ThreadGroup",
     kValue,
     {{"parent", kThreadGroupType, kPooled}, {"name", kStringType}}},
    {kClassLoaderType,
     "jdk.types.ClassLoader",
     kValue,
     {{"type", kClassType, kPooled}, kSymbolName}},
    {kClassType,
     "java.lang.Class",
     kValue,
     {kLoader,
      kSymbolName,
      {"package", kPackageType, kPooled},
      kModifiers,
      kHidden}},
    {kPackageType,
     "jdk.types.Package",
     kValue,
     {kSymbolName,
      {"module", kModuleType, kPooled},
      {"exported", kBooleanType}}},
    {kModuleType,
     "jdk.types.Module",
     kValue,
     {kSymbolName,
      {"version", kSymbolType, kPooled},
      {"location", kSymbolType, kPooled},
      kLoader}},
    {kMethodType,
     "jdk.types.Method",
     kValue,
     {{"type", kClassType, kPooled},
      kSymbolName,
      {"descriptor", kSymbolType, kPooled},
      kModifiers,
      kHidden}},
    {kStackTraceType,
     "jdk.types.StackTrace",
     kValue,
     {{"truncated", kBooleanType}, {"frames", kStackFrameType, kArray}}},
    {kStackFrameType,
     "jdk.types.StackFrame",
     kValue,
     {{"method", kMethodType, kPooled},
      {"lineNumber", kIntType},
      {"bytecodeIndex", kIntType},
      {"type", kFrameTypeType, kPooled}}},
    {kSymbolType, "jdk.types.Symbol", kSimple, {{"string", kStringType}}},
    {kFrameTypeType,
     "jdk.types.FrameType",
     kSimple,
     {{"description", kStringType}}},
    {kThreadStateType,
     "jdk.types.ThreadState",
     kSimple,
     {{"name", kStringType}}},
    {kLabelAnnotation, "jdk.jfr.Label", kAnnotation, {kTextValue}},
    {kDescriptionAnnotation, "jdk.jfr.Description", kAnnotation, {kTextValue}},
    {kCategoryAnnotation,
     "jdk.jfr.Category",
     kAnnotation,
     {{"value", kStringType, kArray}}},
    {kContentTypeAnnotation, "jdk.jfr.ContentType", kAnnotation},
    {kUnsignedAnnotation, "jdk.jfr.Unsigned", kContentAnnotation},
    {kTimestampAnnotation,
     "jdk.jfr.Timestamp",
     kContentAnnotation,
     {kTextValue}},
    {kTimespanAnnotation, "jdk.jfr.Timespan", kContentAnnotation, {kTextValue}},
    {kDataAmountAnnotation,
     "jdk.jfr.DataAmount",
     kContentAnnotation,
     {kTextValue}},
    {kFrequencyAnnotation, "jdk.jfr.Frequency", kContentAnnotation},
    {kMemoryAddressAnnotation, "jdk.jfr.MemoryAddress", kContentAnnotation},
    {kPercentageAnnotation, "jdk.jfr.Percentage", kContentAnnotation},
};

// A node of the metadata tree. A false attribute is left out, because the JDK
// takes any value as true.
struct Element {
  std::string_view name;
  std::vector<std::pair<std::string, std::string>> attributes;
  std::vector<Element> children;

  void Set(std::string_view key, const absl::AlphaNum& value) {
    attributes.emplace_back(key, value.Piece());
  }
  Element& Annotate(TypeId annotation, std::string_view value = "") {
    Element& child = children.emplace_back("annotation");
    child.Set("class", uint32_t{annotation});
    if (!value.empty()) child.Set("value", value);
    return child;
  }
  void Describe(std::string_view label, std::string_view description) {
    if (!label.empty()) Annotate(kLabelAnnotation, label);
    if (!description.empty()) Annotate(kDescriptionAnnotation, description);
  }
};

Element ClassElement(uint64_t id, std::string_view name) {
  Element element{"class"};
  element.Set("id", id);
  element.Set("name", name);
  return element;
}

Element MemberElement(const Member& member) {
  Element element{"field"};
  element.Set("name", member.name);
  element.Set("class", uint32_t{member.type});
  if (member.storage == kPooled) element.Set("constantPool", "true");
  if (member.storage == kArray) element.Set("dimension", "1");
  return element;
}

Element BuiltInElement(const BuiltInType& type) {
  Element element = ClassElement(type.id, type.name);
  if (type.role == kSimple) element.Set("simpleType", "true");
  if (type.role == kAnnotation || type.role == kContentAnnotation) {
    element.Set("superType", "java.lang.annotation.Annotation");
  }
  if (type.role == kContentAnnotation) element.Annotate(kContentTypeAnnotation);
  for (const Member& member : type.members) {
    element.children.push_back(MemberElement(member));
  }
  return element;
}

Member MemberFor(const Field& field) {
  switch (field.kind) {
    case FieldKind::kBool:
      return {field.name, kBooleanType};
    case FieldKind::kInt32:
      return {field.name, kIntType};
    case FieldKind::kFloat:
      return {field.name, kFloatType};
    case FieldKind::kDouble:
      return {field.name, kDoubleType};
    case FieldKind::kString:
      return {field.name, kStringType};
    case FieldKind::kClass:
      return {field.name, kClassType, kPooled};
    case FieldKind::kThread:
    case FieldKind::kEventThread:
      return {field.name, kThreadType, kPooled};
    case FieldKind::kThreadState:
      return {field.name, kThreadStateType, kPooled};
    case FieldKind::kStackTrace:
      return {field.name, kStackTraceType, kPooled};
    case FieldKind::kInt64:
    case FieldKind::kUint64:
    case FieldKind::kDuration:
      break;
  }
  return {field.name, kLongType};
}

Element FieldElement(const Field& field) {
  constexpr struct {
    Unit unit;
    TypeId annotation;
    std::string_view value;
  } kUnits[] = {
      {Unit::kBytes, kDataAmountAnnotation, "BYTES"},
      {Unit::kHertz, kFrequencyAnnotation},
      {Unit::kNanoseconds, kTimespanAnnotation, "NANOSECONDS"},
      {Unit::kMilliseconds, kTimespanAnnotation, "MILLISECONDS"},
      {Unit::kSeconds, kTimespanAnnotation, "SECONDS"},
      {Unit::kTicks, kTimespanAnnotation, "TICKS"},
      {Unit::kTickTime, kTimestampAnnotation, "TICKS"},
      {Unit::kEpochMillis, kTimestampAnnotation, "MILLISECONDS_SINCE_EPOCH"},
      {Unit::kAddress, kMemoryAddressAnnotation},
      {Unit::kFraction, kPercentageAnnotation},
  };
  Element element = MemberElement(MemberFor(field));
  element.Describe(field.label, field.description);
  if (field.kind == FieldKind::kUint64) element.Annotate(kUnsignedAnnotation);
  const Unit unit =
      field.kind == FieldKind::kDuration ? Unit::kTicks : field.unit;
  for (const auto& row : kUnits) {
    if (row.unit == unit) element.Annotate(row.annotation, row.value);
  }
  return element;
}

Element EventElement(uint64_t id, const EventType& type) {
  Element element = ClassElement(id, type.name);
  element.Set("superType", "jdk.jfr.Event");
  element.Describe(type.label, type.description);
  if (!type.category.empty()) {
    Element& category = element.Annotate(kCategoryAnnotation);
    for (size_t i = 0; i < type.category.size(); ++i) {
      category.Set(absl::StrCat("value-", i), type.category[i]);
    }
  }
  element.children.push_back(FieldElement(
      {"startTime", FieldKind::kInt64, "Start Time", Unit::kTickTime}));
  for (const Field& field : type.fields) {
    element.children.push_back(FieldElement(field));
  }
  return element;
}

// Encodes one class at a time, so that the whole tree is never in memory.
class MetadataRecord {
 public:
  explicit MetadataRecord(size_t class_count) {
    AddOpening({"root"}, 2);
    AddOpening({"metadata"}, class_count);
  }

  void Add(const Element& element) {
    AddOpening(element, element.children.size());
    for (const Element& child : element.children) Add(child);
  }

  void Finish(const MetadataStamp& stamp, ByteBuffer& out) {
    Element region{"region"};
    region.Set("gmtOffset", stamp.gmt_offset_millis);
    Add(region);
    const size_t record = out.BeginRecord(kMetadataRecord);
    out.AddVarint(stamp.ticks);
    out.AddVarint(0);  // Duration.
    out.AddVarint(stamp.id);
    out.AddVarint(indexes_.size());
    out.AddBytes(strings_.view());
    out.AddBytes(tree_.view());
    out.EndRecord(record);
  }

 private:
  void AddOpening(const Element& element, size_t child_count) {
    AddText(element.name);
    tree_.AddVarint(element.attributes.size());
    for (const auto& [key, value] : element.attributes) {
      AddText(key);
      AddText(value);
    }
    tree_.AddVarint(child_count);
  }

  void AddText(std::string_view text) {
    const auto [entry, added] = indexes_.try_emplace(text, indexes_.size());
    if (added) strings_.AddString(text);
    tree_.AddVarint(entry->second);
  }

  absl::flat_hash_map<std::string, size_t> indexes_;
  ByteBuffer strings_;
  ByteBuffer tree_;
};

}  // namespace

void AddMetadata(const MetadataStamp& stamp,
                 absl::Span<const EventType* const> events, uint64_t first_id,
                 ByteBuffer& out) {
  MetadataRecord record(std::size(kBuiltInTypes) + events.size());
  for (const BuiltInType& type : kBuiltInTypes) {
    record.Add(BuiltInElement(type));
  }
  for (size_t i = 0; i < events.size(); ++i) {
    record.Add(EventElement(first_id + i, *events[i]));
  }
  record.Finish(stamp, out);
}

void AddMinimalMetadata(const MetadataStamp& stamp, ByteBuffer& out) {
  // Grafana's parser refuses a chunk that lacks the name of one of the value
  // types, but needs none of their fields.
  const auto* const end =
      std::ranges::find(kBuiltInTypes, kAnnotation, &BuiltInType::role);
  MetadataRecord record(end - kBuiltInTypes);
  for (const BuiltInType* type = kBuiltInTypes; type != end; ++type)
    record.Add(ClassElement(type->id, type->name));
  record.Finish(stamp, out);
}

}  // namespace jfrw::format
