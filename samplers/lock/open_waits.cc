#include "samplers/lock/open_waits.h"

#include <algorithm>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "samplers/core/pacing.h"

namespace jfrw::internal {
namespace {

using namespace std::chrono_literals;

size_t Ceiling(size_t memory_limit) {
  return std::min(memory_limit / 8, size_t{1} << 30);
}

bool IsOnWriterThread(FlushReason reason) {
  return reason == FlushReason::kPeriod || reason == FlushReason::kChunkEnd;
}

}  // namespace

size_t OpenWaitsBase::PlannedMemory(size_t memory_limit) {
  return memory_limit / 128;
}

OpenWaitsBase::OpenWaitsBase(Recorder& recorder)
    : recorder_(recorder),
      account_(recorder.memory(), "lock waits",
               PlannedMemory(recorder.memory_limit()),
               Ceiling(recorder.memory_limit())) {}

absl::Status OpenWaitsBase::Prepare(const LockSamplerOptions& options) {
  threshold_ = options.threshold;
  JFRW_ASSIGN_OR_RETURN(memory_,
                        Mapping::Anonymous(Ceiling(recorder_.memory_limit())));
  JFRW_ASSIGN_OR_RETURN(sampler_, LockSampler::Start(recorder_, options));
  return absl::OkStatus();
}

void OpenWaitsBase::Record(LockWait times, const LockInfo& info) noexcept {
  recorded_.fetch_add(1, std::memory_order_relaxed);
  sampler_->Record(times, info);
}

bool OpenWaitsBase::TryUse(Slot& slot) noexcept {
  uint32_t users = slot.users.load();
  while (users != 0 && !slot.users.compare_exchange_weak(users, users + 1)) {
  }
  return users != 0;
}

bool OpenWaitsBase::IsDue(const Slot& slot, int64_t since, int64_t now,
                          FlushReason reason) const {
  const Clock& clock = recorder_.clock();
  if (since == kClosed || now - since < clock.ToTicks(threshold_)) return false;
  if (!IsOnWriterThread(reason)) return true;
  // Each piece is as long as all before it, so that a long wait takes few
  // events. The longest keeps a crowd to some 100 events a second.
  const auto longest =
      std::max<std::chrono::nanoseconds>(10s, open_.load() * 10ms);
  return now - since >= std::clamp(since - slot.start, clock.ToTicks(2s),
                                   clock.ToTicks(longest));
}

// Mission Control 9.1.2 loses and repeats events of a type if one starts in the
// nanosecond in which another ends. It rounds a start and a duration apart.
LockWait OpenWaitsBase::Piece(int64_t since, int64_t now) const {
  return {since, std::max(since, now - recorder_.clock().ToTicks(2ns) - 1)};
}

bool OpenWaitsBase::MayWriteMore(size_t written, FlushReason reason) {
  // The writer drains nothing meanwhile, so its commits must fit the buffers.
  if (IsOnWriterThread(reason)) return written < 2048;
  LetWriterDrain(written);
  return true;
}

void OpenWaitsBase::Stop() noexcept {
  if (sampler_ == nullptr) return;
  sampler_->CountLost(untracked_.load());
  sampler_->Stop();
}

SamplerStatistics OpenWaitsBase::statistics() const {
  const uint64_t recorded = recorded_.load();
  return {recorded,
          absl::StrCat(recorded, " lock waits, ",
                       open_.load() + untracked_.load(), " under way")};
}

}  // namespace jfrw::internal
