#ifndef JFRW_RECORDER_BUFFERS_LANES_H_
#define JFRW_RECORDER_BUFFERS_LANES_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/mapping.h"
#include "base/wakeup.h"
#include "recorder/buffers/block_pool.h"
#include "recorder/buffers/mistakes.h"
#include "recorder/buffers/producer_state.h"
#include "recorder/buffers/record_builder.h"
#include "recorder/buffers/time_check.h"

namespace jfrw::internal {

// Carries one recorder's events from producers to its writer in fixed memory.
// Invariant: an accepted event is drained whole; a refused one is counted.
//
// A thread that commits often leases a small block of its own. Large events and
// all other threads use the shared lane, and signal handlers have a lane of the
// same kind, so that no flood of other events can displace their samples.
class Lanes {
 public:
  struct Memory {
    Mapping leased;
    Mapping shared;
    Mapping signal;
  };
  Lanes(Memory memory, const Clock& clock, Mistakes& mistakes);
  Lanes(const Lanes&) = delete;
  Lanes& operator=(const Lanes&) = delete;
  ~Lanes();

  // Points `gate` at these lanes.
  void Connect(EventGate& gate);

  // Any thread; async-signal-safe with options.from_signal.
  CommitResult Append(EventGate& gate, const CommitOptions& options,
                      EventTime time, const EventValues& values) noexcept;

  // Limits the type to `count` events in each `period_ticks`, or with a period
  // of 0 ends that.
  void SetThrottle(EventGate& gate, int64_t count, int64_t period_ticks) const;

  // Counts `count` events of `words` each as lost. Async-signal-safe.
  void CountLost(const EventGate& gate, uint64_t count, size_t words) noexcept;

  // Notes a mistake for the writer to log. Async-signal-safe.
  CommitResult Refuse(const Mistake& mistake) noexcept;
  const TimeCheck& time_check() const { return time_check_; }

  // Wakes the writer if it has called WakeOnFrames(). Async-signal-safe.
  void NotifyFramesAdded() noexcept;

  // Wakes the writer if it has called PrepareRest(). Call it after giving the
  // writer something to flush. Async-signal-safe.
  void EndRest() noexcept;

  // What follows is for the writer.
  void Drain(RunConsumer consume);
  void Preview(RecordVisitor visit);
  // Shows every record that has not been drained, previewed or not.
  void VisitPending(RecordVisitor visit);
  // Runs `body`, and returns the records of what the calling thread commits in
  // it, which bypass the lanes. Events past `limit` bytes are lost.
  std::vector<uint64_t> Capture(size_t limit, absl::FunctionRef<void()> body);
  Wakeup& wakeup() { return wakeup_; }
  // Asks for one wakeup at the next event that has frames. Returns false if
  // that was already asked for.
  bool WakeOnFrames() { return !wake_on_frames_.exchange(true); }
  // Asks for one wakeup at the next event. True if that was already asked for,
  // and no event can come without one: an inline commit wakes nobody.
  bool PrepareRest() {
    return !has_inline_producers_.load() && wake_on_events_.exchange(true);
  }
  // Each loss is added to its gate before it shows here.
  uint64_t lost_bytes() const { return lost_bytes_.load(); }
  uint32_t serial() const { return serial_; }
  size_t lease_slot() const { return lease_slot_; }

 private:
  // A few large blocks, each behind a try-lock.
  struct SharedLane {
    struct alignas(64) Shard {
      std::atomic<bool> busy{false};  // Guards `block`.
      Block* block = nullptr;
    };

    SharedLane(Mapping memory, Wakeup& writer);
    bool Append(const Thread& thread, const EventRecord& event,
                size_t first_shard) noexcept;

    BlockPool pool;
    const size_t shard_count;
    std::array<Shard, 16> shards;
  };

  bool AppendCaptured(const Thread* thread, const EventRecord& event) noexcept;
  Lease* TryAcquireLease() noexcept;
  bool AppendLeased(Lease& lease, const Thread* thread,
                    const EventRecord& event) noexcept;

  const pid_t process_;
  const TimeCheck time_check_;
  Mistakes& mistakes_;
  Wakeup wakeup_;
  BlockPool leased_;
  SharedLane shared_;
  SharedLane signal_;
  const uint32_t serial_;
  const size_t lease_slot_;  // kLeaseSlots if none was free.
  std::atomic<bool> wake_on_frames_{false};
  std::atomic<bool> wake_on_events_{false};
  std::atomic<bool> has_inline_producers_{false};
  std::atomic<bool> lease_refused_{false};
  std::atomic<uint32_t> lease_count_{0};
  SteadyClock::time_point next_orphan_check_;
  std::atomic<uint64_t> lost_bytes_{0};
  // The thread that is in Capture(). Only it uses `captured_`.
  std::atomic<const ProducerState*> capturing_{nullptr};
  std::vector<uint64_t> captured_;
};

// The calling thread's identity; `name` is storage for it. Async-signal-safe.
Thread IdentifyCaller(KernelThreadName& name) noexcept;

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_LANES_H_
