#ifndef JFRW_JFR_FORMAT_METADATA_H_
#define JFRW_JFR_FORMAT_METADATA_H_

#include <cstdint>

#include "absl/types/span.h"
#include "jfr_format/encoding.h"
#include "jfr_format/event_type.h"

namespace jfrw::format {

struct MetadataStamp {
  // The JDK skips metadata whose id it has just seen: change it with the types.
  uint64_t id = 0;
  int64_t ticks = 0;
  int32_t gmt_offset_millis = 0;  // Of the writer's time zone.
};

// Adds a metadata record that declares the built-in types and `events`, which
// have passed Validate(). events[i] gets the id `first_id` + i.
void AddMetadata(const MetadataStamp& stamp,
                 absl::Span<const EventType* const> events, uint64_t first_id,
                 ByteBuffer& out);

// Adds the smallest metadata record that readers accept.
void AddMinimalMetadata(const MetadataStamp& stamp, ByteBuffer& out);

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_METADATA_H_
