#ifndef JFRW_JFR_FORMAT_VALIDATION_H_
#define JFRW_JFR_FORMAT_VALIDATION_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "jfr_format/event_type.h"

namespace jfrw::format {

// InvalidArgument, with the reason, if the declaration is ill-formed or past a
// limit. Schema checks the other types that it names.
absl::Status Validate(const EventType& type);
absl::Status Validate(const ValueType& type);

// InvalidArgument for the `what` called `name`, unless `problem` is empty.
absl::Status Refusal(std::string_view what, std::string_view name,
                     const std::string& problem);

// If `type` has the name of one of the JDK's, but lacks some of its fields or
// gives them other types, a warning that names them. Otherwise empty.
std::string DifferencesFromStandard(const EventType& type);

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_VALIDATION_H_
