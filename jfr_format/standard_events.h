#ifndef JFRW_JFR_FORMAT_STANDARD_EVENTS_H_
#define JFRW_JFR_FORMAT_STANDARD_EVENTS_H_

#include <optional>
#include <string_view>

#include "jfr_format/event_type.h"

namespace jfrw {

// The JDK's event type called `name`, such as "jdk.ExecutionSample", with the
// fields of JDK 25 in their order. docs/embedding.md lists the ones we know.
std::optional<EventType> StandardEventType(std::string_view name);

}  // namespace jfrw

#endif  // JFRW_JFR_FORMAT_STANDARD_EVENTS_H_
