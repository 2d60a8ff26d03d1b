#ifndef JFRW_PROFILE_EVENT_H_
#define JFRW_PROFILE_EVENT_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "jfr_format/frame_type.h"
#include "profile/profile.h"
#include "profile/spans.h"
#include "profile/views.h"

namespace jfrw::profile {

// The span that an event names. It is valid while the event is lent.
struct EventContext {
  TraceId trace;
  uint64_t span_id = 0;
  std::string_view name;
  int64_t begin = 0;  // Of the event, in nanoseconds since 1970.
  int64_t end = 0;
};

// A jfrw.Span: a span's final name, its whole time and its parent.
struct EndedSpan : EventContext {
  uint64_t parent_id = 0;  // 0 for a root.
};

// One event of a type that the table of views lists, in the same form whoever
// wrote it. The indexes are into the Profile that is being built.
struct Event {
  const EventSource* source = nullptr;
  // `nanos` is 0 for a sample whose period is only in the settings.
  Weight weight;
  uint32_t stack = 0;
  uint32_t thread = 0;
  ThreadState state = ThreadState::kDefault;
  Activity activity = Activity::kRunning;  // ActivityClassifier sets it.
  const EventContext* context = nullptr;   // Null outside any span.
  Profile::Name span = 0;                  // Its name, with Detail::kStacks.
  std::optional<Profile::Name> group;
  std::optional<uint32_t> owner;  // A thread.
  // In nanoseconds since 1970. Those of memory that is held are its
  // allocation's.
  int64_t begin = 0;
  int64_t end = 0;
  // These are only for roles other than EventRole::kSummed.
  int64_t ticks = 0;
  uint64_t address = 0;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_EVENT_H_
