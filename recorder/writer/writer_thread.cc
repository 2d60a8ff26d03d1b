#include "recorder/writer/writer_thread.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "base/thread.h"

namespace jfrw::internal {
namespace {

using End = ChunkWriter::End;

// Code gets unloaded, so frames are named well before the next flush.
constexpr auto kResolveDelay = std::chrono::milliseconds(50);

// How long the writer of an idle recording sleeps, unless it is woken.
constexpr auto kLongestRest = std::chrono::seconds(10);

}  // namespace

absl::Status WriterThread::Start() {
  JFRW_ASSIGN_OR_RETURN(thread_, StartThread("jfrw-writer", [this] {
                          const CallbackScope scope(owner_);
                          if (resolver_ != nullptr) resolver_->Begin(budget_);
                          result_ = NoThrow([this] {
                            Run();
                            return absl::OkStatus();
                          });
                          if (!result_.ok()) output_.Fail(result_);
                          if (resolver_ != nullptr) resolver_->Finish();
                          retirements_.Close();
                        }));
  return absl::OkStatus();
}

uint64_t WriterThread::RequestFlush(bool ends_chunk) {
  if (ends_chunk) ++chunk_requests_;
  const uint64_t mark = ++flush_requests_;
  lanes_.wakeup().Notify();
  return mark;
}

absl::Status WriterThread::RetireFrames(std::span<const uint64_t> ids,
                                        std::chrono::nanoseconds timeout) {
  if (resolver_ == nullptr) return absl::OkStatus();
  const auto wake = [this] {
    lanes_.wakeup().Notify();
    output_.Nudge();
  };
  return retirements_.Request(ids, wake, timeout);
}

void WriterThread::AnswerRetirements() {
  retirements_.Answer(
      [this](std::span<const uint64_t> ids) { early_names_.Retire(ids); });
}

absl::Status WriterThread::Stop() {
  stopping_.store(true);
  lanes_.wakeup().Notify();
  thread_.join();
  return result_;
}

// A process can die without notice, so a young recording is flushed more often:
// it loses at most a fifth of its life, or half where each flush costs a file.
std::chrono::nanoseconds WriterThread::FlushDelay(
    std::chrono::nanoseconds age) const {
  const std::chrono::nanoseconds period = schedule_.flush_period;
  if (schedule_.chunk_each_flush) return std::clamp(age, period / 8, period);
  return std::clamp(age / 4, period / 32, period);
}

void WriterThread::RestartOutput(End end) {
  chunks_.EndChunk();
  const OutputQueue::Restart restart = output_.BeginRestart();
  chunks_.ReportOutputLoss(restart.reason, restart.events_lost);
  chunks_.Flush(end);
}

void WriterThread::AwaitOutput(std::span<uint64_t> rest) {
  const auto name = [&](std::span<uint64_t> records) {
    early_names_.NameRecords(records);
  };
  for (std::chrono::nanoseconds timeout{}; !output_.AwaitRoom(timeout);
       timeout = kResolveDelay / 2) {
    const bool stopping = stopping_.load();
    if (resolver_ != nullptr) {
      retirements_.Take();
      early_names_.NameRetainedStacks();
      name(std::exchange(rest, {}));
      lanes_.Preview(name);
      AnswerRetirements();
    }
    if (stopping) output_.AwaitRoomOrGiveUp();
  }
}

void WriterThread::Drain() {
  AwaitOutput({});
  retirements_.Take();
  early_names_.NameRetainedStacks();
  lanes_.Drain([&](RecordRun& run) {
    while (chunks_.Add(run)) AwaitOutput(run.words);
  });
  AnswerRetirements();
  early_names_.AfterDrain();
  mistakes_.LogNew();
}

void WriterThread::Run() {
  const End requested_end =
      schedule_.chunk_each_request ? End::kChunk : End::kSegment;
  const auto chunk_deadline = [&] {
    const auto first_event = chunks_.first_event();
    return first_event ? *first_event + schedule_.chunk_time
                       : SteadyClock::time_point::max();
  };
  const auto started = SteadyClock::now();
  auto next_flush = started + FlushDelay({});
  uint64_t flushed = 0;
  uint64_t chunks_ended = 0;
  while (true) {
    // Requests first: the drain must see what was committed before them.
    const bool stopping = stopping_.load();
    const uint64_t requested = flush_requests_.load();
    const uint64_t chunks_requested = chunk_requests_.load();
    const auto now = SteadyClock::now();
    const End periodic_end =
        schedule_.chunk_each_flush || output_.wants_chunk_ends()
            ? End::kChunk
            : End::kSegment;
    if (output_.interrupted()) RestartOutput(periodic_end);
    if (now >= chunk_deadline()) {
      hooks_.TryCall(FlushReason::kChunkEnd);
    } else if (now >= next_flush) {
      hooks_.TryCall(FlushReason::kPeriod);
    }
    const auto next_call = stopping ? now : periodic_.CallDue(now);
    Drain();
    if (stopping) {
      chunks_.Flush(End::kRecording);
      if (output_.AwaitInterruption()) RestartOutput(End::kRecording);
      output_.Mark(UINT64_MAX);
      return;
    }
    if (now >= chunk_deadline()) chunks_.Flush(End::kChunk);
    if (std::exchange(chunks_ended, chunks_requested) != chunks_requested)
      chunks_.EndChunkForDump();
    dump_chunks_.Answer([this](DumpChunks::Commit commit) {
      return chunks_.SeparateChunk(commit);
    });
    if (requested != flushed) {
      chunks_.Flush(requested_end);
      output_.Mark(flushed = requested);
    }
    bool may_rest = false;
    if (now >= next_flush) {
      // The first idle period asks to be woken, and the second relies on it:
      // producers do not fence, so one may miss the request.
      may_rest = !chunks_.Flush(periodic_end) && !schedule_.is_followed &&
                 !early_names_.HasRetainedStacks() && !hooks_.NeedPeriod() &&
                 lanes_.PrepareRest();
      next_flush = now + FlushDelay(now - started);
    }

    auto deadline = std::min({may_rest ? next_flush + kLongestRest : next_flush,
                              next_call, chunk_deadline()});
    // Poll while frames keep coming, and once more after asking to be woken:
    // producers do not fence, so one may miss the request as we miss its event.
    if (resolver_ != nullptr && !resolver_->CanWait() &&
        (chunks_.TakeSawFrames() || lanes_.WakeOnFrames())) {
      deadline = std::min(deadline, SteadyClock::now() + kResolveDelay);
    }
    lanes_.wakeup().WaitUntil(deadline);
  }
}

}  // namespace jfrw::internal
