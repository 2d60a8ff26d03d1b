#ifndef JFRW_RECORDER_SINKS_OUTPUT_QUEUE_H_
#define JFRW_RECORDER_SINKS_OUTPUT_QUEUE_H_

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/status/status.h"
#include "base/thread.h"
#include "recorder/options.h"
#include "recorder/sinks/sink.h"

namespace jfrw::internal {

// Feeds a sink from a thread of its own, so that compression and slow I/O do
// not hold up the writer. A segment that fails is retried, never skipped: later
// ones need its constants. Meanwhile the queue fills, the writer waits, and it
// is producers who drop and count events.
//
// Thread-safe. Shared with its thread, which Close() detaches if the sink never
// returns.
class OutputQueue : public std::enable_shared_from_this<OutputQueue> {
 public:
  struct Options {
    size_t capacity_bytes;
    std::chrono::nanoseconds retry_period;
    // How long a caller waits for a sink that makes no progress.
    std::chrono::nanoseconds timeout;
    std::string destination;  // For messages.
    LogFunction log;
    // Asks the writer to call BeginRestart(). Never called after Close().
    std::function<void()> on_interruption;
    bool maintains = false;  // Calls Sink::Maintain().
  };
  struct Counts {
    uint64_t events_written = 0;
    uint64_t events_discarded = 0;
    uint64_t bytes_written = 0;
    uint64_t chunks_written = 0;
    uint64_t failures = 0;
    uint64_t interruptions = 0;
  };

  OutputQueue(std::unique_ptr<Sink> sink, Options options);

  // Starts the thread and opens the sink. Call Close() whatever this returns.
  absl::Status Open(format::Segment first);

  // Never waits. The caller keeps to the capacity, with AwaitRoom().
  void Push(format::Segment segment, uint64_t events);

  // Returns whether the queue is under its capacity, after waiting at most
  // `timeout` for that.
  bool AwaitRoom(std::chrono::nanoseconds timeout);
  // Waits until it is, or gives up on an output that stalls.
  void AwaitRoomOrGiveUp();

  // Marks must increase. AwaitMark() returns once all that was pushed before
  // `mark` is written, or with the error if the sink fails or stalls first.
  void Mark(uint64_t mark);
  absl::Status AwaitMark(uint64_t mark);

  // Whether the sink has reported an Interruption that BeginRestart() has not
  // yet handled.
  bool interrupted() const;
  // The same, once all that was pushed is written. After BeginClose().
  bool AwaitInterruption();

  // Handles an interruption, between two chunks: the sink starts again with the
  // next segment.
  struct Restart {
    std::string reason;
    uint64_t events_lost = 0;
  };
  Restart BeginRestart();

  // The latest answer of Sink::Maintain().
  bool wants_chunk_ends() const;

  // Lends the sink to `use`, on the calling thread, between two segments.
  absl::Status WithSink(absl::FunctionRef<absl::Status(Sink&)> use);

  // Ends a wait in AwaitRoom() early.
  void Nudge();

  // Gives up on the output permanently, and logs why.
  void Fail(const absl::Status& cause);

  // Makes Close() leave the output unsynced.
  void SkipSync();

  // From now on a failure or a stall is final.
  void BeginClose();
  // Writes what is queued and destroys the sink. Once.
  absl::Status Close();

  Counts counts() const;

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Item {
    format::Segment segment;
    uint64_t events = 0;
    uint64_t mark = 0;  // Reached once this is written.
    // Set if the sink starts again here: the events that it has lost.
    std::optional<uint64_t> restart;
  };

  bool HasRoom() const;
  void Run();
  void InspectSink(Lock& lock);
  void MaintainSink(Lock& lock);
  void WriteFront(Lock& lock);
  void Log(Lock& lock, LogLevel level, std::string_view first,
           std::string_view rest = {});
  void GiveUp(const absl::Status& cause);
  // False if the sink made no progress for the whole timeout.
  bool AwaitProgress(Lock& lock, absl::FunctionRef<bool()> done);
  absl::Status StallError() const;

  const Options options_;
  std::unique_ptr<Sink> sink_;  // Whoever set `sink_busy_` may use it.
  OwnThread thread_;

  mutable std::mutex mutex_;  // Guards what follows.
  std::condition_variable changed_;
  std::deque<Item> items_;
  size_t queued_bytes_ = 0;
  uint64_t queued_events_ = 0;
  uint64_t progress_ = 0;
  uint64_t reached_mark_ = 0;
  bool sink_busy_ = false;
  int sink_borrowers_ = 0;  // Waiting in WithSink().
  bool opened_ = false;
  bool failing_ = false;
  bool retry_now_ = false;
  bool nudged_ = false;
  bool wants_chunk_ends_ = false;
  bool sync_ = true;
  bool closing_ = false;
  bool input_ended_ = false;
  bool recording_ended_ = false;  // Its last segment is written.
  bool finishing_ = false;
  bool finished_ = false;
  // From an interruption until the sink has started again.
  bool restarting_ = false;
  std::optional<Interruption> interruption_;  // Until BeginRestart().
  std::optional<uint64_t> next_restart_;      // Until the next Push().
  // Since the sink last started.
  uint64_t events_pushed_ = 0;
  uint64_t events_before_interruption_ = 0;
  uint64_t events_in_open_chunk_ = 0;  // Of those that are written.
  absl::Status last_failure_;
  absl::Status given_up_;
  Counts counts_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_OUTPUT_QUEUE_H_
