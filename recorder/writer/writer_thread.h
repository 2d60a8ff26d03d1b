#ifndef JFRW_RECORDER_WRITER_WRITER_THREAD_H_
#define JFRW_RECORDER_WRITER_WRITER_THREAD_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "base/thread.h"
#include "recorder/buffers/lanes.h"
#include "recorder/callback_scope.h"
#include "recorder/flush_hooks.h"
#include "recorder/frame_resolver.h"
#include "recorder/sinks/output_queue.h"
#include "recorder/writer/chunk_writer.h"
#include "recorder/writer/dump_chunks.h"
#include "recorder/writer/early_names.h"
#include "recorder/writer/retirements.h"

namespace jfrw::internal {

// The thread that drains the lanes, and decides by time when to flush and to
// end a chunk.
class WriterThread {
 public:
  struct Schedule {
    std::chrono::nanoseconds flush_period;
    std::chrono::nanoseconds chunk_time;
    bool chunk_each_flush;
    bool chunk_each_request;  // A flush that was asked for ends the chunk.
    bool is_followed;  // A reader may come, and want the open chunk ended.
  };

  struct Parts {
    Lanes& lanes;
    ChunkWriter& chunks;
    EarlyNames& early_names;
    OutputQueue& output;
    FlushHooks& hooks;
    PeriodicHooks& periodic;
    Mistakes& mistakes;
    CallbackScope::Owner owner;
    MemoryBudget& budget;
    FrameResolver* resolver;  // May be null.
  };

  WriterThread(const Parts& parts, Schedule schedule)
      : lanes_(parts.lanes),
        chunks_(parts.chunks),
        early_names_(parts.early_names),
        output_(parts.output),
        hooks_(parts.hooks),
        periodic_(parts.periodic),
        mistakes_(parts.mistakes),
        owner_(parts.owner),
        resolver_(parts.resolver),
        budget_(parts.budget),
        schedule_(schedule) {}

  absl::Status Start();

  // Sends all that is committed to the output, then the mark that it returns.
  // Any thread.
  uint64_t RequestFlush(bool ends_chunk = false);

  // See Recorder::RetireFrames(). Any thread.
  absl::Status RetireFrames(std::span<const uint64_t> ids,
                            std::chrono::nanoseconds timeout);

  DumpChunks& dump_chunks() { return dump_chunks_; }

  // Drains once more, ends the recording and joins the thread. Once, after a
  // successful Start().
  absl::Status Stop();

 private:
  void Run();
  void Drain();
  void AnswerRetirements();
  // Waits while the output's queue is full. Meanwhile it names the frames of
  // all that is committed, starting with the `rest` of the run being drained.
  void AwaitOutput(std::span<uint64_t> rest);
  // How long to wait for the next flush of a recording that has run for `age`.
  std::chrono::nanoseconds FlushDelay(std::chrono::nanoseconds age) const;
  // Answers an interruption of the output with a new chunk that tells of it.
  void RestartOutput(ChunkWriter::End end);

  Lanes& lanes_;
  ChunkWriter& chunks_;
  EarlyNames& early_names_;
  OutputQueue& output_;
  FlushHooks& hooks_;
  PeriodicHooks& periodic_;
  Mistakes& mistakes_;
  const CallbackScope::Owner owner_;
  FrameResolver* const resolver_;
  MemoryBudget& budget_;
  const Schedule schedule_;
  Retirements retirements_;
  DumpChunks dump_chunks_;
  std::atomic<uint64_t> flush_requests_{0};
  std::atomic<uint64_t> chunk_requests_{0};
  std::atomic<bool> stopping_{false};
  absl::Status result_;  // The thread's, until it is joined.
  OwnThread thread_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_WRITER_WRITER_THREAD_H_
