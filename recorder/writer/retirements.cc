#include "recorder/writer/retirements.h"

#include <utility>

namespace jfrw::internal {

absl::Status Retirements::Request(std::span<const uint64_t> ids,
                                  absl::FunctionRef<void()> wake_writer,
                                  std::chrono::nanoseconds timeout) {
  std::unique_lock lock(mutex_);
  if (answered_ == UINT64_MAX) return absl::OkStatus();
  requested_ids_.insert(requested_ids_.end(), ids.begin(), ids.end());
  const uint64_t request = ++requested_;
  lock.unlock();
  wake_writer();
  lock.lock();
  if (changed_.wait_for(lock, timeout, [&] { return answered_ >= request; }))
    return absl::OkStatus();
  return absl::DeadlineExceededError(
      "the frames are not retired, since the resolver or a callback has not "
      "returned; keep their names");
}

void Retirements::Take() {
  const std::lock_guard lock(mutex_);
  taken_ids_.insert(taken_ids_.end(), requested_ids_.begin(),
                    requested_ids_.end());
  requested_ids_ = {};
  taken_ = requested_;
}

void Retirements::Answer(
    absl::FunctionRef<void(std::span<const uint64_t>)> retire) {
  if (taken_ == answered_) return;
  retire(std::exchange(taken_ids_, {}));
  const std::lock_guard lock(mutex_);
  answered_ = taken_;
  changed_.notify_all();
}

void Retirements::Close() {
  const std::lock_guard lock(mutex_);
  answered_ = UINT64_MAX;
  changed_.notify_all();
}

}  // namespace jfrw::internal
