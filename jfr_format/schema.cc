#include "jfr_format/schema.h"

#include <cstddef>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "jfr_format/built_in_types.h"
#include "jfr_format/type_ids.h"

namespace jfrw::format {
namespace {
std::pair<TypeId, bool> TypeAndPooled(const Field& field) {
  switch (field.kind) {
    case FieldKind::kBool:
      return {kBooleanType, false};
    case FieldKind::kInt32:
      return {kIntType, false};
    case FieldKind::kFloat:
      return {kFloatType, false};
    case FieldKind::kDouble:
      return {kDoubleType, false};
    case FieldKind::kString:
      return {kStringType, false};
    case FieldKind::kClass:
      return {kClassType, true};
    case FieldKind::kThread:
    case FieldKind::kEventThread:
      return {kThreadType, true};
    case FieldKind::kThreadState:
      return {kThreadStateType, true};
    case FieldKind::kStackTrace:
      return {kStackTraceType, true};
    case FieldKind::kInt64:
    case FieldKind::kUint64:
    case FieldKind::kDuration:
      break;
  }
  return {kLongType, false};
}

}  // namespace

Schema::Schema() : types_(BuiltInTypes()), next_event_id_(kFirstEventType) {}

void Schema::Describe(const std::string& label, const std::string& description,
                      std::vector<Annotation>& out) {
  if (!label.empty())
    out.push_back(
        {types_.Find(kLabelAnnotation), {{"value", types_.Keep(label)}}});
  if (!description.empty())
    out.push_back({types_.Find(kDescriptionAnnotation),
                   {{"value", types_.Keep(description)}}});
}

Member Schema::ToMember(const Field& field) {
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
  const auto [type, pooled] = TypeAndPooled(field);
  Member member{types_.Keep(field.name), types_.Find(type), pooled};
  Describe(field.label, field.description, member.annotations);
  if (field.kind == FieldKind::kUint64)
    member.annotations.push_back({types_.Find(kUnsignedAnnotation)});
  const Unit unit =
      field.kind == FieldKind::kDuration ? Unit::kTicks : field.unit;
  for (const auto& row : kUnits) {
    if (row.unit != unit) continue;
    Annotation& annotation =
        member.annotations.emplace_back(types_.Find(row.annotation));
    if (!row.value.empty()) annotation.values.emplace_back("value", row.value);
  }
  return member;
}

void Schema::Add(const EventType& type) {
  Type made{.id = next_event_id_,
            .name = types_.Keep(type.name),
            .super_type = kEventSuperType};
  Describe(type.label, type.description, made.annotations);
  if (!type.category.empty()) {
    Annotation& category =
        made.annotations.emplace_back(types_.Find(kCategoryAnnotation));
    for (size_t i = 0; i < type.category.size(); ++i) {
      category.values.emplace_back(types_.Keep(absl::StrCat("value-", i)),
                                   types_.Keep(type.category[i]));
    }
  }
  made.fields.push_back(ToMember(
      {"startTime", FieldKind::kInt64, "Start Time", Unit::kTickTime}));
  for (const Field& field : type.fields) made.fields.push_back(ToMember(field));
  types_.WithId(next_event_id_) = std::move(made);
  ++next_event_id_;
}

}  // namespace jfrw::format
