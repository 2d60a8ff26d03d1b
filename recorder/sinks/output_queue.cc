#include "recorder/sinks/output_queue.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/thread.h"

namespace jfrw::internal {

OutputQueue::OutputQueue(std::unique_ptr<Sink> sink, Options options)
    : options_(std::move(options)), sink_(std::move(sink)) {}

absl::Status OutputQueue::Open(format::Segment first) {
  Push(std::move(first), 0);
  JFRW_ASSIGN_OR_RETURN(
      thread_,
      StartThread("jfrw-output", [self = shared_from_this()] { self->Run(); }));
  Lock lock(mutex_);
  if (!AwaitProgress(lock, [&] { return opened_ || !given_up_.ok(); })) {
    GiveUp(StallError());
  }
  return given_up_;
}

bool OutputQueue::HasRoom() const {
  return queued_bytes_ < options_.capacity_bytes || !given_up_.ok();
}

bool OutputQueue::AwaitRoom(std::chrono::nanoseconds timeout) {
  Lock lock(mutex_);
  changed_.wait_for(lock, timeout,
                    [&] { return std::exchange(nudged_, false) || HasRoom(); });
  return HasRoom();
}

void OutputQueue::Nudge() {
  const Lock lock(mutex_);
  nudged_ = true;
  if (!HasRoom()) changed_.notify_all();
}

void OutputQueue::AwaitRoomOrGiveUp() {
  Lock lock(mutex_);
  if (!AwaitProgress(lock, [&] { return HasRoom(); })) GiveUp(StallError());
}

void OutputQueue::Push(format::Segment segment, uint64_t events) {
  const Lock lock(mutex_);
  if (!given_up_.ok()) {
    counts_.events_discarded += events;
    return;
  }
  const size_t bytes = sizeof(Item) + segment.bytes.size();
  items_.push_back({.segment = std::move(segment),
                    .events = events,
                    .restart = std::exchange(next_restart_, std::nullopt)});
  events_pushed_ += events;
  queued_bytes_ += bytes;
  queued_events_ += events;
  changed_.notify_all();
}

void OutputQueue::Mark(uint64_t mark) {
  const Lock lock(mutex_);
  if (!given_up_.ok()) return;
  if (items_.empty()) {
    reached_mark_ = mark;
  } else {
    items_.back().mark = mark;
  }
  changed_.notify_all();
}

absl::Status OutputQueue::AwaitMark(uint64_t mark) {
  Lock lock(mutex_);
  // An attempt that is under way may have begun before the caller fixed the
  // cause of the failure.
  const uint64_t failures = counts_.failures + (sink_busy_ ? 1 : 0);
  retry_now_ = true;
  changed_.notify_all();
  const bool moved = AwaitProgress(lock, [&] {
    return reached_mark_ >= mark || counts_.failures > failures ||
           !given_up_.ok();
  });
  if (reached_mark_ >= mark) return absl::OkStatus();
  if (!given_up_.ok()) return given_up_;
  return moved ? last_failure_ : StallError();
}

bool OutputQueue::interrupted() const {
  const Lock lock(mutex_);
  return interruption_.has_value();
}

bool OutputQueue::wants_chunk_ends() const {
  const Lock lock(mutex_);
  return wants_chunk_ends_;
}

bool OutputQueue::AwaitInterruption() {
  Lock lock(mutex_);
  if (!AwaitProgress(lock, [&] { return items_.empty() || !given_up_.ok(); }))
    GiveUp(StallError());
  return given_up_.ok() && interruption_.has_value();
}

OutputQueue::Restart OutputQueue::BeginRestart() {
  using Loss = Interruption::Loss;
  const Lock lock(mutex_);
  Interruption handled =
      std::exchange(interruption_, std::nullopt).value_or(Interruption{});
  uint64_t lost = 0;
  if (handled.loss == Loss::kWritten) lost = events_before_interruption_;
  if (handled.loss == Loss::kUntilRestart) lost = events_pushed_;
  if (handled.loss == Loss::kOpenChunk)
    lost = events_pushed_ - events_before_interruption_;
  events_pushed_ = handled.loss == Loss::kMoved ? 0 : events_pushed_ - lost;
  next_restart_ = lost;
  return {std::move(handled.reason), lost};
}

absl::Status OutputQueue::WithSink(absl::FunctionRef<absl::Status(Sink&)> use) {
  Lock lock(mutex_);
  ++sink_borrowers_;
  const bool free = AwaitProgress(lock, [&] { return !sink_busy_; });
  --sink_borrowers_;
  changed_.notify_all();
  if (!free) return StallError();
  if (sink_ == nullptr) {
    return absl::FailedPreconditionError("the recorder has stopped");
  }
  sink_busy_ = true;
  lock.unlock();
  absl::Status status = NoThrow([&] { return use(*sink_); });
  lock.lock();
  sink_busy_ = false;
  ++progress_;
  changed_.notify_all();
  return status;
}

void OutputQueue::Fail(const absl::Status& cause) {
  {
    const Lock lock(mutex_);
    GiveUp(cause);
  }
  options_.log(LogLevel::kError, Explain(cause));
}

void OutputQueue::SkipSync() {
  const Lock lock(mutex_);
  sync_ = false;
}

void OutputQueue::BeginClose() {
  const Lock lock(mutex_);
  closing_ = retry_now_ = true;
  changed_.notify_all();
}

absl::Status OutputQueue::Close() {
  BeginClose();
  Lock lock(mutex_);
  input_ended_ = true;
  changed_.notify_all();
  if (!thread_.joinable()) return given_up_;
  // Having given up on a sink that is still busy, do not wait for it again.
  const auto done = [&] {
    return finished_ || (!given_up_.ok() && sink_busy_);
  };
  // The last step syncs, and may copy, a whole recording without reporting
  // progress.
  constexpr int kTimeoutsToFinish = 12;
  for (int waits = 1; !AwaitProgress(lock, done); ++waits) {
    if (!finishing_ || waits == kTimeoutsToFinish) break;
  }
  if (finished_) {
    thread_.join();  // It has nothing left to do but return.
  } else {
    GiveUp(StallError());
    thread_.detach();
  }
  return given_up_;
}

OutputQueue::Counts OutputQueue::counts() const {
  const Lock lock(mutex_);
  return counts_;
}

void OutputQueue::Run() {
  Lock lock(mutex_);
  const auto is_free = [&] { return !sink_busy_ && sink_borrowers_ == 0; };
  const auto has_work = [&] {
    return is_free() && (!items_.empty() || input_ended_ || !given_up_.ok());
  };
  const auto period = std::max<std::chrono::nanoseconds>(
      options_.retry_period, std::chrono::milliseconds(100));
  auto next_maintenance = std::chrono::steady_clock::now() + period;
  while (true) {
    if (options_.maintains && opened_ && !closing_ && given_up_.ok()) {
      changed_.wait_until(lock, next_maintenance, has_work);
      if (std::chrono::steady_clock::now() >= next_maintenance) {
        changed_.wait(lock, is_free);
        MaintainSink(lock);
        next_maintenance = std::chrono::steady_clock::now() + period;
      }
      if (!has_work()) continue;
    }
    changed_.wait(lock, has_work);
    if (items_.empty() || !given_up_.ok()) break;
    if (opened_ && !restarting_) InspectSink(lock);
    if (given_up_.ok()) WriteFront(lock);
  }
  std::unique_ptr<Sink> sink = std::move(sink_);
  items_.clear();
  const bool sync = sync_;
  finishing_ = true;
  const bool is_whole = recording_ended_ && given_up_.ok();
  lock.unlock();
  const absl::Status status =
      is_whole ? NoThrow([&] { return sink->Finish(sync); }) : absl::OkStatus();
  sink.reset();
  lock.lock();
  given_up_.Update(status);
  finished_ = true;
  changed_.notify_all();
}

void OutputQueue::MaintainSink(Lock& lock) {
  sink_busy_ = true;
  lock.unlock();
  const bool wants = NoThrow([&]() -> absl::StatusOr<bool> {
                       return sink_->Maintain();
                     }).value_or(false);
  lock.lock();
  wants_chunk_ends_ = wants;
  sink_busy_ = false;
  changed_.notify_all();
}

void OutputQueue::InspectSink(Lock& lock) {
  sink_busy_ = true;
  lock.unlock();
  using Found = absl::StatusOr<std::optional<Interruption>>;
  auto found = NoThrow([&]() -> Found {
                 return sink_->Inspect();
               }).value_or(std::nullopt);
  lock.lock();
  if (found) Log(lock, LogLevel::kWarning, found->reason);
  sink_busy_ = false;
  if (!found || !given_up_.ok()) return;
  restarting_ = true;
  interruption_ = std::move(found);
  events_before_interruption_ = events_pushed_ - queued_events_;
  if (interruption_->loss == Interruption::Loss::kOpenChunk)
    events_before_interruption_ -= events_in_open_chunk_;
  ++counts_.interruptions;
  options_.on_interruption();
}

void OutputQueue::WriteFront(Lock& lock) {
  Item& item = items_.front();  // Only this thread removes items.
  const bool opening = !opened_;
  const bool last_try = closing_ || opening;
  // A later segment supersedes this flush, and after a restart a later segment
  // ends the recording.
  if (items_.size() > 1) item.segment.is_flush = false;
  if (restarting_ && !item.restart) item.segment.ends_recording = false;
  retry_now_ = false;
  sink_busy_ = true;
  lock.unlock();
  const absl::Status status = NoThrow([&] {
    if (opening) return sink_->Open(item.segment);
    return item.restart ? sink_->Restart(item.segment)
                        : sink_->Append(item.segment);
  });
  lock.lock();
  sink_busy_ = false;
  changed_.notify_all();
  if (!given_up_.ok()) return;

  if (status.ok()) {
    opened_ = true;
    failing_ = false;
    ++progress_;
    recording_ended_ = item.segment.ends_recording;
    if (item.restart) {
      restarting_ = false;
      counts_.events_written -= *item.restart;
      counts_.events_discarded += *item.restart;
    }
    counts_.events_written += item.events;
    events_in_open_chunk_ =
        item.segment.ends_chunk ? 0 : events_in_open_chunk_ + item.events;
    counts_.bytes_written += item.segment.bytes.size();
    counts_.chunks_written += item.segment.ends_chunk ? 1 : 0;
    queued_bytes_ -= sizeof(Item) + item.segment.bytes.size();
    queued_events_ -= item.events;
    reached_mark_ = std::max(reached_mark_, item.mark);
    items_.pop_front();
    return;
  }
  ++counts_.failures;
  const bool is_new_error = !failing_ || last_failure_ != status;
  failing_ = true;
  last_failure_ = status;
  if (last_try) return GiveUp(status);
  if (is_new_error) {
    Log(lock, LogLevel::kError, Explain(status),
        "; retrying, and counting what is lost");
  }
  changed_.wait_for(lock, options_.retry_period,
                    [&] { return retry_now_ || !given_up_.ok(); });
}

void OutputQueue::Log(Lock& lock, LogLevel level, std::string_view first,
                      std::string_view rest) {
  lock.unlock();
  NoThrow([&] { options_.log(level, absl::StrCat(first, rest)); });
  lock.lock();
}

void OutputQueue::GiveUp(const absl::Status& cause) {
  given_up_.Update(cause);
  counts_.events_discarded += std::exchange(queued_events_, 0);
  changed_.notify_all();
}

bool OutputQueue::AwaitProgress(Lock& lock, absl::FunctionRef<bool()> done) {
  while (!done()) {
    const uint64_t seen = progress_;
    if (!changed_.wait_for(lock, options_.timeout,
                           [&] { return progress_ != seen || done(); })) {
      return false;
    }
  }
  return true;
}

absl::Status OutputQueue::StallError() const {
  const auto waited =
      duration_cast<std::chrono::milliseconds>(options_.timeout);
  if (opened_ && items_.empty() && !sink_busy_ && !closing_) {
    return absl::DeadlineExceededError(absl::StrCat(
        "the resolver or a callback has held up the recorder's writer for ",
        waited.count(), " ms"));
  }
  return absl::DeadlineExceededError(
      absl::StrCat("the output ", Quote(options_.destination),
                   " took no data for ", waited.count(), " ms"));
}

}  // namespace jfrw::internal
