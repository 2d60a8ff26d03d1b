#ifndef JFRW_RECORDER_SINKS_DUMP_H_
#define JFRW_RECORDER_SINKS_DUMP_H_

#include <string>

#include "absl/status/status.h"
#include "recorder/sinks/file.h"
#include "recorder/sinks/sink.h"
#include "recorder/sinks/zstd_codec.h"

namespace jfrw::internal {

// Copies what `sink` holds to `path`, which changes in one step or not at all,
// and is compressed if its name says so. `effort` is that of the sink.
absl::Status DumpSink(Sink& sink, const std::string& path, ZstdEffort effort,
                      FileSystem& files);

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_DUMP_H_
