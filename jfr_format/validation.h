#ifndef JFRW_JFR_FORMAT_VALIDATION_H_
#define JFRW_JFR_FORMAT_VALIDATION_H_

#include "absl/status/status.h"
#include "jfr_format/event_type.h"

namespace jfrw::format {

// InvalidArgument, with the reason, if some reader would refuse or misread
// events of this type.
absl::Status Validate(const EventType& type);

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_VALIDATION_H_
