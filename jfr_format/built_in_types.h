#ifndef JFRW_JFR_FORMAT_BUILT_IN_TYPES_H_
#define JFRW_JFR_FORMAT_BUILT_IN_TYPES_H_

#include "jfr_format/types.h"

namespace jfrw::format {

// The types of type_ids.h, with the fields that Checkpoint writes.
TypeSet BuiltInTypes();

// The fewest types that readers accept. Grafana's parser refuses a chunk that
// lacks the name of one of the value types, but needs none of their fields.
TypeSet MinimalTypes();

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_BUILT_IN_TYPES_H_
