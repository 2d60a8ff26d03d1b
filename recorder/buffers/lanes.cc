#include "recorder/buffers/lanes.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/keep_errno.h"
#include "base/static_tls.h"
#include "base/status.h"
#include "clocks/posix_clock.h"
#include "recorder/buffers/value_layout.h"

namespace jfrw::internal {
namespace {

using std::memory_order_acquire;
using std::memory_order_relaxed;
using std::memory_order_release;

// The largest event and its thread record, with room for the pool's own data.
constexpr uint32_t kSharedBlockWords = ((128 << 10) - sizeof(Block)) / 8;
static_assert(size_t{8} * kSharedBlockWords >=
              kMaxEventBytes + 2 * kMaxThreadNameBytes + 64);
// Leaves room in a leased block for the largest thread record.
constexpr size_t kMaxLeasedEventWords = kLeasedBlockWords / 2;
// Thousands of threads that each commit a few events must not hold blocks.
constexpr uint32_t kCommitsBeforeLease = 16;
constexpr int64_t kNameLifetimeNanos = 100'000'000;

// All recorders in the process share one TLS array of leases, so each takes a
// slot in it.
constinit std::atomic<bool> slot_taken[kLeaseSlots] = {};
constinit std::atomic<uint32_t> last_serial{0};

// Spares each commit a call of getpid().
constinit std::atomic<pid_t> current_process{0};

// The one thread that a child has then takes the slow path, which refuses it.
void LeaveFastPathInChild() {
  current_process.store(getpid());
  for (Lease& lease : producer_state.leases) lease.ready_for = 0;
}

pid_t NoteProcess() {
  static constinit std::atomic<bool> is_registered{false};
  if (!is_registered.exchange(true))
    pthread_atfork(nullptr, nullptr, LeaveFastPathInChild);
  current_process.store(getpid());
  return getpid();
}

size_t TakeLeaseSlot() {
  size_t slot = 0;
  while (slot < kLeaseSlots && slot_taken[slot].exchange(true)) ++slot;
  return slot;
}

Thread Identify(const Thread* given, pid_t os_id, std::string_view os_name) {
  if (given == nullptr) return {.name = os_name, .os_id = os_id};
  Thread thread = *given;
  if (thread.os_id == 0 && !thread.is_virtual) thread.os_id = os_id;
  return thread;
}

// As IdentifyCaller(), nearly always without system calls. Not for handlers.
Thread IdentifyCallerQuickly() {
  ProducerState& state = producer_state;
  const Thread* const given = state.identity.load(memory_order_relaxed);
  if (given == nullptr) {
    const int64_t now = ReadNanos(CLOCK_MONOTONIC_COARSE);
    if (now >= state.name_expires) {
      state.name.ReadCurrent();
      state.name_expires = now + kNameLifetimeNanos;
    }
  }
  return Identify(given, state.os_id, state.name.view());
}

uint32_t Used(const Block& block) {
  return block.committed.load(memory_order_relaxed);
}

// Replaces `block` if it has no room for `words`. Sets it to null if `pool` has
// run out.
bool MakeRoom(BlockPool& pool, Block*& block, size_t words, pid_t owner) {
  if (block != nullptr) {
    if (Used(*block) + words <= pool.block_words()) return true;
    BlockPool::Retire(*block);
  }
  block = pool.Open(owner);
  return block != nullptr;
}

void CommitToBlock(Block& block, const ThreadRecord* thread,
                   const EventRecord& event) {
  uint64_t* out = block.words + Used(block);
  if (thread != nullptr) out = thread->Write(out);
  block.committed.store(event.Write(out) - block.words, memory_order_release);
}

}  // namespace

constinit EventGate closed_gate;
JFRW_STATIC_TLS constinit thread_local ProducerState producer_state;

Thread IdentifyCaller(KernelThreadName& name) noexcept {
  const Thread* given = producer_state.identity.load(memory_order_acquire);
  if (given == nullptr) name.ReadCurrent();
  return Identify(given, CurrentThreadId(), name.view());
}

Lanes::SharedLane::SharedLane(Mapping memory, Wakeup& writer)
    : pool(std::move(memory), kSharedBlockWords, writer),
      shard_count(std::min<size_t>(pool.block_count() / 2, 16)) {}

Lanes::Lanes(Memory memory, const Clock& clock, Mistakes& mistakes)
    : process_(NoteProcess()),
      time_check_(clock),
      mistakes_(mistakes),
      leased_(std::move(memory.leased), kLeasedBlockWords, wakeup_),
      shared_(std::move(memory.shared), wakeup_),
      signal_(std::move(memory.signal), wakeup_),
      serial_(++last_serial),
      lease_slot_(TakeLeaseSlot()) {}

Lanes::~Lanes() {
  if (lease_slot_ < kLeaseSlots) slot_taken[lease_slot_].store(false);
}

void Lanes::Connect(EventGate& gate) {
  gate.lanes = this;
  gate.recorder_serial = serial_;
  gate.earliest_ticks = time_check_.earliest();
  gate.inline_serial.store(gate.has_context ? UINT32_MAX : serial_);
  // Without a slot of our own, another recorder's lease never matches our
  // serial.
  gate.lease_slot = lease_slot_ % kLeaseSlots;
}

void Lanes::SetThrottle(EventGate& gate, int64_t count,
                        int64_t period_ticks) const {
  gate.throttle.Set(count, period_ticks);
  gate.inline_serial.store(period_ticks == 0 && !gate.has_context ? serial_
                                                                  : UINT32_MAX);
}

CommitResult Lanes::Refuse(const Mistake& mistake) noexcept {
  if (mistakes_.Note(mistake)) wakeup_.Notify();
  return CommitResult::kRefused;
}

CommitResult Lanes::Append(EventGate& gate, const CommitOptions& options,
                           EventTime time, const EventValues& values) noexcept {
  const CommitScope scope;
  const bool from_signal = options.from_signal || scope.is_nested();
  if (current_process.load(memory_order_relaxed) != process_) {
    // A child has no writer, and the lock of the caller's log may be held for
    // ever.
    static constexpr std::string_view kLine =
        "jfrw: a commit in a forked child is not recorded; start a new "
        "recorder after fork() (logged once)\n";
    const KeepErrno keep_errno;
    if (mistakes_.Note({"a commit in a forked child"}))
      std::ignore =
          syscall(SYS_write, STDERR_FILENO, kLine.data(), kLine.size());
    return CommitResult::kNotRecorded;
  }
  const EventRecord event(gate, options, time, values);
  if (event.problem() != nullptr)
    return Refuse({event.problem(), gate.value_layout->name});
  if (gate.throttle.is_set() && !gate.throttle.Admit(gate.clock->Now()))
    return CommitResult::kNotRecorded;
  bool stored = false;
  if (event.words() * 8 <= kMaxEventBytes) {
    const Thread* const thread = options.thread;
    if (from_signal) {
      KernelThreadName name;
      stored =
          signal_.Append(thread ? *thread : IdentifyCaller(name), event, 0);
    } else if (capturing_.load(memory_order_relaxed) == &producer_state) {
      stored = AppendCaptured(thread, event);
    } else if (Lease* const lease = TryAcquireLease();
               lease != nullptr && event.words() <= kMaxLeasedEventWords) {
      // No fallback to the shared lane: a flood would fill that too.
      stored = AppendLeased(*lease, thread, event);
    } else {
      stored = shared_.Append(thread ? *thread : IdentifyCallerQuickly(), event,
                              producer_state.os_id);
    }
  }
  if (!stored) {
    CountLost(gate, options.repeat, event.words());
  } else if (event.has_frames()) {
    NotifyFramesAdded();
  }
  EndRest();
  return stored ? CommitResult::kRecorded : CommitResult::kNotRecorded;
}

void Lanes::CountLost(const EventGate& gate, uint64_t count,
                      size_t words) noexcept {
  gate.lost.fetch_add(count, memory_order_relaxed);
  lost_bytes_.fetch_add(words * 8 * count, memory_order_release);
  EndRest();
}

void Lanes::EndRest() noexcept {
  if (wake_on_events_.load(memory_order_relaxed) &&
      wake_on_events_.exchange(false)) {
    wakeup_.Notify();
  }
}

void Lanes::NotifyFramesAdded() noexcept {
  if (wake_on_frames_.load(memory_order_relaxed) &&
      wake_on_frames_.exchange(false)) {
    wakeup_.Notify();
  }
}

std::vector<uint64_t> Lanes::Capture(size_t limit,
                                     absl::FunctionRef<void()> body) {
  // Keeps this thread off the inline path.
  if (lease_slot_ < kLeaseSlots)
    producer_state.leases[lease_slot_].ready_for = 0;
  captured_.reserve(limit / 8);  // Only the pages that are used take memory.
  capturing_.store(&producer_state, memory_order_relaxed);
  NoThrow(body);
  capturing_.store(nullptr, memory_order_relaxed);
  return std::exchange(captured_, {});
}

bool Lanes::AppendCaptured(const Thread* thread,
                           const EventRecord& event) noexcept {
  KernelThreadName name;
  const ThreadRecord record(thread ? *thread : IdentifyCaller(name));
  const size_t used = captured_.size();
  const size_t wanted = used + record.words() + event.words();
  if (wanted > captured_.capacity()) return false;
  captured_.resize(wanted);
  event.Write(record.Write(&captured_[used]));
  return true;
}

// Returns the calling thread's lease if it may hold a block.
Lease* Lanes::TryAcquireLease() noexcept {
  ProducerState& state = producer_state;
  if (lease_slot_ == kLeaseSlots) {
    state.os_id = CurrentThreadId();
    return nullptr;
  }
  Lease& lease = state.leases[lease_slot_];
  if (lease.serial != serial_) {
    lease = {.serial = serial_};
    state.os_id = CurrentThreadId();  // It changes in a forked child.
    state.name_expires = 0;
  }
  if (lease.block != nullptr) return &lease;
  if (lease.shared_commits < kCommitsBeforeLease) {
    ++lease.shared_commits;
    return nullptr;
  }
  // Lease at most half the blocks, so that idle threads cannot hold them all.
  if (lease_count_.load(memory_order_relaxed) < leased_.block_count() / 2) {
    return &lease;
  }
  if (!lease_refused_.load(memory_order_relaxed)) lease_refused_.store(true);
  return nullptr;
}

bool Lanes::AppendLeased(Lease& lease, const Thread* thread,
                         const EventRecord& event) noexcept {
  if (thread == nullptr && lease.ready_for == serial_ &&
      Used(*lease.block) + event.words() <= kLeasedBlockWords) {
    CommitToBlock(*lease.block, nullptr, event);
    return true;
  }
  const ThreadRecord record(thread ? *thread : IdentifyCallerQuickly());
  const bool had_block = lease.block != nullptr;
  const bool has_block =
      MakeRoom(leased_, lease.block, record.words() + event.words(),
               producer_state.os_id);
  if (has_block != had_block) lease_count_.fetch_add(has_block ? 1 : -1);
  lease.ready_for = has_block && thread == nullptr ? serial_ : 0;
  if (lease.ready_for != 0 && !has_inline_producers_.load(memory_order_relaxed))
    has_inline_producers_.store(true);
  if (has_block) CommitToBlock(*lease.block, &record, event);
  return has_block;
}

bool Lanes::SharedLane::Append(const Thread& thread, const EventRecord& event,
                               size_t first_shard) noexcept {
  const ThreadRecord record(thread);
  const size_t words = record.words() + event.words();
  for (size_t i = 0; i < shard_count; ++i) {
    Shard& shard = shards[(first_shard + i) % shard_count];
    if (shard.busy.exchange(true, memory_order_acquire)) continue;
    const bool has_block = MakeRoom(pool, shard.block, words, 0);
    if (has_block) CommitToBlock(*shard.block, &record, event);
    shard.busy.store(false, memory_order_release);
    return has_block;
  }
  // Every shard's holder was interrupted: use a block for this event alone.
  Block* const block = pool.Open(0);
  if (block == nullptr) return false;
  CommitToBlock(*block, &record, event);
  BlockPool::Retire(*block);
  return true;
}

void Lanes::Drain(RunConsumer consume) {
  if (lease_refused_.load() && SteadyClock::now() >= next_orphan_check_) {
    lease_refused_.store(false);
    lease_count_.fetch_sub(leased_.RetireOrphans());
    next_orphan_check_ = SteadyClock::now() + std::chrono::milliseconds(100);
  }
  for (BlockPool* pool : {&signal_.pool, &shared_.pool, &leased_})
    pool->Drain(consume);
}

void Lanes::VisitPending(RecordVisitor visit) {
  for (BlockPool* pool : {&signal_.pool, &shared_.pool, &leased_})
    pool->VisitPending(visit);
}

void Lanes::Preview(RecordVisitor visit) {
  for (BlockPool* pool : {&signal_.pool, &shared_.pool, &leased_})
    pool->Preview(visit);
}

}  // namespace jfrw::internal
