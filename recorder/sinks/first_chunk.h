#ifndef JFRW_RECORDER_SINKS_FIRST_CHUNK_H_
#define JFRW_RECORDER_SINKS_FIRST_CHUNK_H_

#include <optional>
#include <string>

#include "jfr_format/chunk.h"

namespace jfrw::internal {

// The time of the first chunk in the file at `path`, which may be compressed
// with zstd. Nothing if it is no recording. Opens a descriptor.
std::optional<format::ChunkTime> TimeOfFirstChunk(const std::string& path);

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_FIRST_CHUNK_H_
