// The C ABI's event types and commits. A jfrw_event is an EventGate.

#include <algorithm>
#include <bit>
#include <vector>

#include "absl/strings/str_cat.h"
#include "jfr_format/standard_events.h"
#include "jfrw/boundary.h"
#include "recorder/recorder_access.h"

namespace jfrw {

struct internal::EventAccess {
  static EventBase Wrap(EventGate& gate) {
    EventBase event;
    event.gate_ = &gate;
    return event;
  }
};

namespace c {
namespace {

using internal::EventGate;
using internal::Value;

static_assert(JFRW_THREAD - JFRW_BOOL == static_cast<int>(FieldKind::kThread));
static_assert(JFRW_UNIT_FRACTION == static_cast<int>(Unit::kFraction));
static_assert(JFRW_NOW == kNow);

EventGate& GateOf(const jfrw_event* event) {
  return event == nullptr
             ? internal::closed_gate
             : *reinterpret_cast<EventGate*>(const_cast<jfrw_event*>(event));
}

bool IsEnabled(const EventGate& gate) {
  return gate.enabled.load(std::memory_order_relaxed);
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
  JFRW_ASSIGN_OR_RETURN(
      EventGate* const gate,
      internal::RecorderAccess::Declare(*recorder.recorder, type));
  *event = reinterpret_cast<jfrw_event*>(gate);
  return absl::OkStatus();
}

bool Fits(const jfrw_value& value, FieldKind kind) {
  constexpr auto kBit = [](FieldKind each) {
    return 1U << static_cast<int>(each);
  };
  constexpr unsigned kText = kBit(FieldKind::kString) | kBit(FieldKind::kClass);
  static constexpr unsigned kKindsByTag[] = {
      0,
      kBit(FieldKind::kBool) | kBit(FieldKind::kInt32) |
          kBit(FieldKind::kInt64) | kBit(FieldKind::kUint64) |
          kBit(FieldKind::kThreadState),
      kBit(FieldKind::kFloat) | kBit(FieldKind::kDouble),
      kText,
      kText,
      kBit(FieldKind::kString),
      kBit(FieldKind::kThread)};
  return value.tag < std::size(kKindsByTag) &&
         (kKindsByTag[value.tag] & kBit(kind)) != 0;
}

bool AllFit(const EventGate& gate, const jfrw_value* values, size_t count) {
  if (count != gate.value_kinds.size() || (values == nullptr && count != 0))
    return false;
  for (size_t i = 0; i < count; ++i) {
    if (!Fits(values[i], gate.value_kinds[i])) return false;
  }
  return true;
}

uint64_t Bits(const jfrw_value& value) {
  return std::bit_cast<uint64_t>(value.number);
}

Value ToValue(const jfrw_value& value) {
  const auto* const text = static_cast<const char*>(value.pointer);
  switch (value.tag) {
    case JFRW_TAG_TEXT:
      return Value::CString(text);
    case JFRW_TAG_TEXT_N:
      return text == nullptr
                 ? Value::CString(nullptr)
                 : Value::Text({text, std::min(Bits(value), kMaxEventBytes)});
    case JFRW_TAG_REGISTERED:
      return Value::Registered({Bits(value)});
    case JFRW_TAG_THREAD:
      return {.data = Identity(static_cast<const jfrw_thread*>(value.pointer))};
    default:
      return {Bits(value)};
  }
}

[[gnu::noinline]] jfrw_result CommitAny(EventGate& gate,
                                        const CommitOptions& options,
                                        const jfrw_value* values,
                                        size_t count) {
  // Sized to the event, not to kMaxFields: the caller's stack may be small.
  auto* const converted =
      static_cast<Value*>(__builtin_alloca(sizeof(Value) * (count + 1)));
  std::transform(values, values + count, converted, ToValue);
  return internal::Commit(gate, options, converted) ? JFRW_OK
                                                    : JFRW_NOT_RECORDED;
}

// Apart from jfrw_commit(), so that a disabled event saves no registers.
[[gnu::noinline]] jfrw_result CommitEnabled(EventGate& gate, int64_t start,
                                            const jfrw_value* values,
                                            size_t count) {
  if (!AllFit(gate, values, count)) return JFRW_INVALID_ARGUMENT;
  for (size_t i = 0; i < count; ++i) {
    if (values[i].tag > JFRW_TAG_REAL)
      return CommitAny(gate, {.start = start}, values, count);
  }
  const bool stored =
      internal::CommitScalars(gate, start, count, [=](uint64_t* out) {
        for (size_t i = 0; i < count; ++i) out[i] = Bits(values[i]);
      });
  return stored ? JFRW_OK : JFRW_NOT_RECORDED;
}

}  // namespace
}  // namespace c
}  // namespace jfrw

namespace c = jfrw::c;
using jfrw::internal::EventAccess;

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
  return c::IsEnabled(c::GateOf(event));
}

void jfrw_set_enabled(jfrw_event* event, bool enabled) {
  EventAccess::Wrap(c::GateOf(event)).SetEnabled(enabled);
}

void jfrw_set_threshold(jfrw_event* event, int64_t nanos) {
  EventAccess::Wrap(c::GateOf(event))
      .SetThreshold(std::chrono::nanoseconds(nanos));
}

int64_t jfrw_begin(const jfrw_event* event) {
  return EventAccess::Wrap(c::GateOf(event)).Begin();
}

jfrw_result jfrw_commit(jfrw_event* event, int64_t start,
                        const jfrw_value* values, size_t count) {
  auto& gate = c::GateOf(event);
  if (!c::IsEnabled(gate)) return JFRW_NOT_RECORDED;
  return c::CommitEnabled(gate, start, values, count);
}

jfrw_result jfrw_commit_with(jfrw_event* event, int64_t start,
                             const jfrw_commit_options* options,
                             const jfrw_value* values, size_t count) {
  auto& gate = c::GateOf(event);
  if (!c::IsEnabled(gate)) return JFRW_NOT_RECORDED;
  const auto given = options == nullptr ? std::nullopt : c::CopyIn(*options);
  constexpr uint64_t kKnownFlags =
      JFRW_COMMIT_FROM_SIGNAL | JFRW_COMMIT_HAS_END | JFRW_COMMIT_TRUNCATED;
  if (!given || given->flags > kKnownFlags || !c::AllFit(gate, values, count)) {
    return JFRW_INVALID_ARGUMENT;
  }
  return c::CommitAny(
      gate,
      {.start = start,
       .end =
           (given->flags & JFRW_COMMIT_HAS_END) != 0 ? given->end : jfrw::kNow,
       .stack = c::Frames(given->frames, given->depth),
       .truncated = (given->flags & JFRW_COMMIT_TRUNCATED) != 0,
       .stack_handle = {given->stack_handle},
       .thread = c::Identity(given->thread),
       .from_signal = (given->flags & JFRW_COMMIT_FROM_SIGNAL) != 0},
      values, count);
}
