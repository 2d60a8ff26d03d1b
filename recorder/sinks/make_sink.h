#ifndef JFRW_RECORDER_SINKS_MAKE_SINK_H_
#define JFRW_RECORDER_SINKS_MAKE_SINK_H_

#include <memory>

#include "absl/status/statusor.h"
#include "recorder/options.h"
#include "recorder/sinks/file.h"
#include "recorder/sinks/sink.h"

namespace jfrw::internal {

struct SinkAndTraits {
  std::unique_ptr<Sink> sink;
  SinkTraits traits;
};

// The sink that `options` ask for, not yet opened. It has its own copy of a
// descriptor that they name.
absl::StatusOr<SinkAndTraits> MakeSink(
    const RecorderOptions& options, const std::shared_ptr<FileSystem>& files);

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_MAKE_SINK_H_
