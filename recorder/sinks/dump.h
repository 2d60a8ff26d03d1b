#ifndef JFRW_RECORDER_SINKS_DUMP_H_
#define JFRW_RECORDER_SINKS_DUMP_H_

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "recorder/options.h"
#include "recorder/sinks/file.h"
#include "recorder/sinks/sink.h"
#include "recorder/sinks/zstd_codec.h"

namespace jfrw::internal {

// Lends what `sink` holds, compressed or not. `effort` is that of the sink,
// and `last` is as in Sink::Copy().
absl::Status CopyRecording(Sink& sink, bool is_compressed, bool compress,
                           ZstdEffort effort, std::chrono::nanoseconds last,
                           ByteConsumer consume);

// Copies what `sink` holds, and then `last_chunk` if there is one, to `output`.
// That changes in one step or not at all, and is compressed if its name says
// so. Gives up on an `output` that takes no data for `timeout`.
absl::Status DumpSink(Sink& sink, const SinkTraits& traits, ZstdEffort effort,
                      std::chrono::nanoseconds last,
                      std::string_view last_chunk, const FileOutput& output,
                      std::shared_ptr<FileSystem> files,
                      std::chrono::nanoseconds timeout);

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_DUMP_H_
