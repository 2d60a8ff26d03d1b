#ifndef JFRW_JFR_FORMAT_STANDARD_EVENTS_H_
#define JFRW_JFR_FORMAT_STANDARD_EVENTS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jfr_format/event_type.h"

namespace jfrw {

// JDK 25's event type called `name`, such as "jdk.ExecutionSample".
std::optional<EventType> StandardEventType(std::string_view name);

// A type that its events use: a struct or constant such as "jdk.types.Method"
// or "java.lang.Class", or an annotation such as "jdk.types.GcId".
std::optional<ValueType> StandardValueType(std::string_view name);

// In alphabetical order.
std::vector<std::string> StandardEventNames();

}  // namespace jfrw

#endif  // JFRW_JFR_FORMAT_STANDARD_EVENTS_H_
