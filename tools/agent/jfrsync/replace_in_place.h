#ifndef JFRW_TOOLS_AGENT_JFRSYNC_REPLACE_IN_PLACE_H_
#define JFRW_TOOLS_AGENT_JFRSYNC_REPLACE_IN_PLACE_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "jfr_format/chunk.h"
#include "recorder/sinks/file.h"

namespace jfrw::agent {

// The first `size` bytes of a file, which are a finished recording.
struct Contents {
  internal::File& file;
  uint64_t size = 0;
};

// Gives `target` the contents of `replacement`, for a file that cannot be
// renamed. After every write, and after a failure, readers see either the old
// recording or the new one. It needs room for both.
//
// The old recording is copied to the end, and one write puts a filler over all
// that precedes it. The new one is written under that filler, and one write
// reveals it. A filler is a skippable frame if the files are `compressed`, and
// otherwise an empty chunk, dated before `time`, the start of both. It
// stops at an error from `progress`, which it calls for each write.
absl::Status ReplaceInPlace(Contents target, Contents replacement,
                            bool compressed, const format::ChunkTime& time,
                            absl::FunctionRef<absl::Status()> progress);

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_JFRSYNC_REPLACE_IN_PLACE_H_
