#ifndef JFRW_JFR_FORMAT_METADATA_H_
#define JFRW_JFR_FORMAT_METADATA_H_

#include <cstdint>
#include <string>

#include "jfr_format/encoding.h"
#include "jfr_format/types.h"

namespace jfrw::format {

// The writer's time zone and language.
struct Region {
  int32_t gmt_offset_millis = 0;
  int32_t dst_millis = 0;
  std::string locale;

  bool operator==(const Region&) const = default;
};

struct MetadataStamp {
  // The JDK skips metadata whose id it has just seen: change it with the types.
  uint64_t id = 0;
  int64_t ticks = 0;
  Region region;
};

// Adds a metadata record that declares `types`.
void AddMetadata(const MetadataStamp& stamp, const TypeSet& types,
                 ByteBuffer& out);

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_METADATA_H_
