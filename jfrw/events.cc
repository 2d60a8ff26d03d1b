// The C ABI's event types and commits. A jfrw_event* has the bits of a
// DynamicEvent.

#include <algorithm>
#include <bit>
#include <ranges>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "jfr_format/standard_events.h"
#include "jfrw/boundary.h"

namespace jfrw {

namespace c {
namespace {

static_assert(JFRW_THREAD - JFRW_BOOL == static_cast<int>(FieldKind::kThread));
static_assert(JFRW_UNIT_FRACTION == static_cast<int>(Unit::kFraction));
static_assert(JFRW_NOW == kNow);

DynamicEvent Unwrap(const jfrw_event* event) {
  return event == nullptr ? DynamicEvent() : std::bit_cast<DynamicEvent>(event);
}

absl::StatusOr<Field> ToField(const jfrw_field& given) {
  if (given.kind < JFRW_BOOL || given.kind > JFRW_THREAD || given.unit < 0 ||
      given.unit > JFRW_UNIT_FRACTION) {
    return absl::InvalidArgumentError(
        absl::StrCat("field ", internal::Quote(Text(given.name)),
                     " needs a jfrw_kind and a jfrw_unit; it has ", given.kind,
                     " and ", given.unit));
  }
  return Field{std::string(Text(given.name)),
               static_cast<FieldKind>(given.kind - JFRW_BOOL),
               std::string(Text(given.label)), static_cast<Unit>(given.unit),
               std::string(Text(given.description))};
}

absl::StatusOr<EventType> ToType(const jfrw_event_info& given) {
  EventType type{std::string(Text(given.name)), std::string(Text(given.label)),
                 std::string(Text(given.description))};
  if (given.flags >
          (JFRW_EVENT_TIMED | JFRW_EVENT_STACK | JFRW_EVENT_NO_THREAD) ||
      (given.fields == nullptr && given.field_count != 0)) {
    return absl::InvalidArgumentError(
        absl::StrCat("event type ", internal::Quote(type.name),
                     " has unknown flags or null fields"));
  }
  // One past each limit is enough for the recorder to refuse it.
  for (size_t i = 0; given.category != nullptr && i <= kMaxCategoryDepth &&
                     given.category[i] != nullptr;
       ++i) {
    type.category.emplace_back(given.category[i]);
  }
  if ((given.flags & JFRW_EVENT_TIMED) != 0)
    type.fields.push_back(DurationField());
  if ((given.flags & JFRW_EVENT_NO_THREAD) == 0)
    type.fields.push_back(EventThreadField());
  if ((given.flags & JFRW_EVENT_STACK) != 0)
    type.fields.push_back(StackTraceField());
  for (size_t i = 0; i < std::min(given.field_count, kMaxFields + 1); ++i) {
    JFRW_ASSIGN_OR_RETURN(type.fields.emplace_back(), ToField(given.fields[i]));
  }
  return type;
}

absl::Status Declare(jfrw_recorder& recorder, const EventType& type,
                     jfrw_event** event) {
  JFRW_ASSIGN_OR_RETURN(const DynamicEvent declared,
                        recorder.recorder->DeclareDynamic(type));
  *event = std::bit_cast<jfrw_event*>(declared);
  return absl::OkStatus();
}

[[gnu::always_inline]] inline FieldValue ToFieldValue(const jfrw_value& value) {
  const auto bits = std::bit_cast<uint64_t>(value.number);
  const auto* const text = static_cast<const char*>(value.pointer);
  if (value.tag == JFRW_TAG_INT)
    return FieldValue::Integer(static_cast<int64_t>(bits));
  if (value.tag == JFRW_TAG_REAL)
    return FieldValue::Real(std::bit_cast<double>(bits));
  switch (value.tag) {
    case JFRW_TAG_TEXT:
    case JFRW_TAG_TEXT_N:
      if (text == nullptr) return FieldValue::Text({});
      return FieldValue::Text(
          value.tag == JFRW_TAG_TEXT
              ? std::string_view(text)
              : std::string_view(text, std::min(bits, kMaxEventBytes)));
    case JFRW_TAG_REGISTERED:
      return FieldValue::Registered({bits});
    case JFRW_TAG_THREAD:
      return FieldValue::OfThread(
          Identity(static_cast<const jfrw_thread*>(value.pointer)));
    default:
      return {};
  }
}

auto FieldValuesOf(const jfrw_value* values, size_t count) {
  return std::span(values, count) |
         std::views::transform(
             [](const jfrw_value& value) { return ToFieldValue(value); });
}

jfrw_result ToResult(CommitResult result) {
  if (result == CommitResult::kWrongValues) return JFRW_INVALID_ARGUMENT;
  return result == CommitResult::kRecorded ? JFRW_OK : JFRW_NOT_RECORDED;
}

// Not inlined into jfrw_commit(), so that a disabled event saves no registers.
[[gnu::noinline]] jfrw_result CommitEnabled(DynamicEvent event, int64_t start,
                                            const jfrw_value* values,
                                            size_t count) {
  if (values == nullptr && count != 0) return JFRW_INVALID_ARGUMENT;
  return ToResult(event.CommitSince(start, FieldValuesOf(values, count)));
}

}  // namespace
}  // namespace c
}  // namespace jfrw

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
    if (type) return c::Declare(*recorder, *type, event);
    return absl::InvalidArgumentError(jfrw::internal::Quote(name) +
                                      " is not a standard type that we know");
  };
  return c::Call(error, declare, recorder, name, event);
}

bool jfrw_is_enabled(const jfrw_event* event) {
  return c::Unwrap(event).enabled();
}

void jfrw_set_enabled(jfrw_event* event, bool enabled) {
  c::Unwrap(event).SetEnabled(enabled);
}

void jfrw_set_threshold(jfrw_event* event, int64_t nanos) {
  c::Unwrap(event).SetThreshold(std::chrono::nanoseconds(nanos));
}

int64_t jfrw_begin(const jfrw_event* event) { return c::Unwrap(event).Begin(); }

jfrw_result jfrw_commit(jfrw_event* event, int64_t start,
                        const jfrw_value* values, size_t count) {
  const jfrw::DynamicEvent type = c::Unwrap(event);
  if (!type.enabled()) return JFRW_NOT_RECORDED;
  return c::CommitEnabled(type, start, values, count);
}

jfrw_result jfrw_commit_with(jfrw_event* event, int64_t start,
                             const jfrw_commit_options* options,
                             const jfrw_value* values, size_t count) {
  const jfrw::DynamicEvent type = c::Unwrap(event);
  if (!type.enabled()) return JFRW_NOT_RECORDED;
  const auto given = options == nullptr ? std::nullopt : c::CopyIn(*options);
  constexpr uint64_t kKnownFlags =
      JFRW_COMMIT_FROM_SIGNAL | JFRW_COMMIT_HAS_END | JFRW_COMMIT_TRUNCATED;
  if (!given || given->flags > kKnownFlags ||
      (values == nullptr && count != 0)) {
    return JFRW_INVALID_ARGUMENT;
  }
  return c::ToResult(type.CommitWith(
      {.start = start,
       .end =
           (given->flags & JFRW_COMMIT_HAS_END) != 0 ? given->end : jfrw::kNow,
       .stack = c::Frames(given->frames, given->depth),
       .truncated = (given->flags & JFRW_COMMIT_TRUNCATED) != 0,
       .stack_handle = {given->stack_handle},
       .thread = c::Identity(given->thread),
       .from_signal = (given->flags & JFRW_COMMIT_FROM_SIGNAL) != 0},
      c::FieldValuesOf(values, count)));
}
