#ifndef JFRW_PROFILE_EVENT_H_
#define JFRW_PROFILE_EVENT_H_

#include <cstdint>
#include <optional>

#include "jfr_format/frame_type.h"
#include "profile/profile.h"
#include "profile/views.h"

namespace jfrw::profile {

// One event of a type that the table of views lists, in the same form whoever
// wrote it. The indexes are into the Profile that is being built.
struct Event {
  const EventSource* source = nullptr;
  // `nanos` is 0 for a sample whose period is only in the settings.
  Weight weight;
  uint32_t stack = 0;
  uint32_t thread = 0;
  ThreadState state = ThreadState::kDefault;
  std::optional<Profile::Name> group;
  std::optional<uint32_t> owner;  // A thread.
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_EVENT_H_
