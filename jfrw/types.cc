// The C ABI's declarations, and its lists of the JDK's types.

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "jfr_format/standard_events.h"
#include "jfrw/boundary.h"

namespace jfrw::c {
namespace {

using internal::Quote;

static_assert(JFRW_CONSTANT - JFRW_BOOL ==
              static_cast<int>(FieldKind::kConstant));
static_assert(JFRW_UNIT_BITS_PER_SECOND ==
              static_cast<int>(Unit::kBitsPerSecond));

// Here and below, one past each limit is enough for the recorder to refuse it.
std::vector<std::string> ToStrings(const char* const* list, size_t limit) {
  std::vector<std::string> strings;
  while (list != nullptr && strings.size() <= limit && *list != nullptr)
    strings.emplace_back(*list++);
  return strings;
}

std::vector<Annotation> ToAnnotations(const jfrw_annotation* list) {
  std::vector<Annotation> annotations;
  for (; list != nullptr && annotations.size() <= kMaxAnnotations &&
         list->type != nullptr;
       ++list)
    annotations.push_back(
        {list->type, ToStrings(list->values, kMaxAnnotationValues)});
  return annotations;
}

jfrw_full_field ToFull(const jfrw_full_field& given) { return given; }
jfrw_full_field ToFull(const jfrw_field& given) {
  return {given.name, given.kind, given.unit, given.label, given.description};
}

template <typename GivenField>
absl::Status AddFields(const GivenField* list, size_t count,
                       std::vector<Field>& fields) {
  if (list == nullptr && count != 0)
    return absl::InvalidArgumentError(
        "a type has a count of fields, but null fields");
  for (size_t i = 0; i < std::min(count, kMaxFields + 1); ++i) {
    const jfrw_full_field given = ToFull(list[i]);
    if (given.kind < JFRW_BOOL || given.kind > JFRW_CONSTANT ||
        given.unit < 0 || given.unit > JFRW_UNIT_BITS_PER_SECOND) {
      return absl::InvalidArgumentError(
          absl::StrCat("field ", Quote(Text(given.name)),
                       " needs a jfrw_kind and a jfrw_unit; it has ",
                       given.kind, " and ", given.unit));
    }
    fields.push_back(
        {std::string(Text(given.name)),
         static_cast<FieldKind>(given.kind - JFRW_BOOL),
         std::string(Text(given.label)), static_cast<Unit>(given.unit),
         std::string(Text(given.description)), std::string(Text(given.type)),
         given.is_array != 0, ToAnnotations(given.annotations)});
  }
  return absl::OkStatus();
}

template <typename Declaration, typename Info>
Declaration HeadingOf(const Info& given) {
  return {.name = std::string(Text(given.name)),
          .label = std::string(Text(given.label)),
          .description = std::string(Text(given.description)),
          .annotations = ToAnnotations(given.annotations)};
}

absl::StatusOr<EventType> ToType(const jfrw_event_info& given) {
  auto type = HeadingOf<EventType>(given);
  if (given.flags >
      (JFRW_EVENT_TIMED | JFRW_EVENT_STACK | JFRW_EVENT_NO_THREAD))
    return absl::InvalidArgumentError("event type " + Quote(type.name) +
                                      " has unknown flags");
  type.category = ToStrings(given.category, kMaxCategoryDepth);
  if ((given.flags & JFRW_EVENT_TIMED) != 0)
    type.fields.push_back(DurationField());
  if ((given.flags & JFRW_EVENT_NO_THREAD) == 0)
    type.fields.push_back(EventThreadField());
  if ((given.flags & JFRW_EVENT_STACK) != 0)
    type.fields.push_back(StackTraceField());
  JFRW_RETURN_IF_ERROR(AddFields(given.fields, given.field_count, type.fields));
  JFRW_RETURN_IF_ERROR(
      AddFields(given.full_fields, given.full_field_count, type.fields));
  return type;
}

absl::Status Declare(jfrw_recorder& recorder, const EventType& type,
                     jfrw_event** event) {
  JFRW_ASSIGN_OR_RETURN(const DynamicEvent declared,
                        recorder.recorder->DeclareDynamic(type));
  *event = std::bit_cast<jfrw_event*>(declared);
  return absl::OkStatus();
}

absl::Status NotStandard(std::string_view name) {
  return absl::InvalidArgumentError(Quote(name) +
                                    " is not a standard type that we know");
}

absl::StatusOr<std::vector<Field>> StandardFields(std::string_view name) {
  if (auto event = StandardEventType(name)) return std::move(event->fields);
  if (auto value = StandardValueType(name)) return std::move(value->fields);
  return NotStandard(name);
}

}  // namespace
}  // namespace jfrw::c

namespace c = jfrw::c;

jfrw_result jfrw_declare(jfrw_recorder* recorder, const jfrw_event_info* info,
                         jfrw_event** event, jfrw_error* error) {
  const auto declare = [&] {
    *event = nullptr;
    JFRW_ASSIGN_OR_RETURN(const auto given, c::Read(*info, "jfrw_event_info"));
    JFRW_ASSIGN_OR_RETURN(const auto type, c::ToType(given));
    return c::Declare(*recorder, type, event);
  };
  return c::Call(error, declare, recorder, info, event);
}

jfrw_result jfrw_declare_standard(jfrw_recorder* recorder, const char* name,
                                  jfrw_event** event, jfrw_error* error) {
  const auto declare = [&] {
    *event = nullptr;
    const auto type = jfrw::StandardEventType(name);
    return type ? c::Declare(*recorder, *type, event) : c::NotStandard(name);
  };
  return c::Call(error, declare, recorder, name, event);
}

jfrw_result jfrw_declare_type(jfrw_recorder* recorder,
                              const jfrw_type_info* info, jfrw_error* error) {
  const auto declare = [&] {
    JFRW_ASSIGN_OR_RETURN(const auto given, c::Read(*info, "jfrw_type_info"));
    auto type = c::HeadingOf<jfrw::ValueType>(given);
    type.is_annotation = given.is_annotation != 0;
    JFRW_RETURN_IF_ERROR(
        c::AddFields(given.fields, given.field_count, type.fields));
    return recorder->recorder->DeclareValueType(type);
  };
  return c::Call(error, declare, recorder, info);
}

jfrw_result jfrw_list_standard_events(void (*visit)(void* context,
                                                    const char* name),
                                      void* context, jfrw_error* error) {
  const auto list = [&] {
    for (const std::string& name : jfrw::StandardEventNames())
      visit(context, name.c_str());
    return absl::OkStatus();
  };
  return c::Call(error, list, visit);
}

jfrw_result jfrw_list_standard_fields(
    const char* type,
    void (*visit)(void* context, const jfrw_full_field* field), void* context,
    jfrw_error* error) {
  const auto list = [&] {
    JFRW_ASSIGN_OR_RETURN(const auto fields, c::StandardFields(type));
    for (const jfrw::Field& field : fields) {
      if (!TakesValue(field.kind)) continue;
      // None of the JDK's has values.
      std::vector<jfrw_annotation> annotations(field.annotations.size() + 1);
      for (size_t i = 0; i < field.annotations.size(); ++i)
        annotations[i].type = field.annotations[i].type.c_str();
      const jfrw_full_field shown{
          field.name.c_str(),
          JFRW_BOOL + static_cast<int32_t>(field.kind),
          static_cast<int32_t>(field.unit),
          field.label.c_str(),
          field.description.c_str(),
          field.type.empty() ? nullptr : field.type.c_str(),
          field.array ? 1 : 0,
          annotations.data()};
      visit(context, &shown);
    }
    return absl::OkStatus();
  };
  return c::Call(error, list, type, visit);
}
