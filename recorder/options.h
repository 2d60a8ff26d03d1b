#ifndef JFRW_RECORDER_OPTIONS_H_
#define JFRW_RECORDER_OPTIONS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "absl/status/status.h"
#include "clocks/clock.h"
#include "recorder/frame_resolver.h"
#include "recorder/types.h"

namespace jfrw {

// One file that is a valid recording after every write. It replaces what is at
// `path`, unless another recorder is writing that.
struct FileOutput {
  std::string path;
  // If set, an empty file that is open for reading and writing, as a sandbox
  // may have been handed. The recorder duplicates it, and `path` only names it.
  int fd = -1;
};

// One file for each chunk, in a folder that EventStream.openRepository() can
// follow. The newest grows at each flush. The oldest of this run's files go
// when a limit is passed; 0 is no limit.
struct RepositoryOutput {
  std::string directory;
  uint64_t max_size = 0;
  std::chrono::nanoseconds max_age{0};
  // If set, one file that holds what the folder retains. It is current at every
  // flush, and is compressed if its name ends in ".zst".
  std::string file = {};  // NOLINT: lets an initializer leave it out.
  // The folder is this service's: the limits also cover the files that jfrw
  // wrote there in runs that have ended.
  bool exclusive = false;
};

// Whole chunks to a pipe, socket or file. The recorder duplicates `fd`.
struct StreamOutput {
  int fd = -1;
};

// Whole chunks to a function, one call each, on a thread of the recorder's. A
// chunk that fails is offered again.
struct CallbackOutput {
  std::function<absl::Status(std::string_view chunk)> write;
};

using Output =
    std::variant<FileOutput, RepositoryOutput, StreamOutput, CallbackOutput>;

// Called on any thread, never in a signal handler. The text is one line.
// It must not call Flush() or Stop(), which may be waiting for that thread.
using LogFunction = std::function<void(LogLevel, std::string_view)>;

inline constexpr size_t kMinMemoryLimit = size_t{4} << 20;
inline constexpr size_t kMaxMemoryLimit = size_t{16} << 30;
inline constexpr size_t kMinChunkSize = size_t{4} << 10;
inline constexpr size_t kMaxChunkSize = size_t{1} << 30;

struct RecorderOptions {
  Output output;
  // Makes each chunk a zstd frame. A file whose name ends in ".zst" always is.
  bool compress = false;
  Clock clock;
  // Without one, frames are shown as numbers.
  std::shared_ptr<FrameResolver> resolver;
  std::string name = "jfrw";  // Of the recording.

  // How often committed events go to the output. At least 1 ms.
  std::chrono::nanoseconds flush_period = std::chrono::seconds(1);
  // A chunk ends at this size or age. An age of 0 picks one to suit the output.
  size_t chunk_size = size_t{64} << 20;
  std::chrono::nanoseconds chunk_time{0};
  // How long Flush(), Dump() and Stop() wait for an output that does not move.
  std::chrono::nanoseconds output_timeout = std::chrono::seconds(5);

  size_t max_stack_depth = 2048;
  size_t memory_limit = size_t{32} << 20;

  // Without one, errors and warnings go to stderr.
  LogFunction log;

  // What the resolver and the floors of memory accounts will take. The buffers
  // for commits shrink, down to a 16th of the limit, to make room for it.
  size_t planned_memory = 0;

  // Adds the thread's TraceContext to the types of CPU, wall-clock, lock and
  // allocation events, whoever declares them.
  bool trace_context = false;
};

}  // namespace jfrw

#endif  // JFRW_RECORDER_OPTIONS_H_
