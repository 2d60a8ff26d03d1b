#include "tools/preload/lock_waits.h"

#include <bit>
#include <utility>

#include "base/keep_errno.h"
#include "base/status.h"

namespace jfrw::preload {

absl::StatusOr<std::unique_ptr<LockWaits>> LockWaits::Start(
    Recorder& recorder, const LockSamplerOptions& options,
    NativeStacks& stacks) {
  // The recorder marks a stack as truncated if it is given more than it keeps.
  const size_t frames = recorder.max_stack_depth() + 1;
  JFRW_ASSIGN_OR_RETURN(auto buffers, internal::Mapping::Anonymous(
                                          kBuffers * frames * sizeof(Frame)));
  JFRW_ASSIGN_OR_RETURN(auto sampler, LockSampler::Start(recorder, options));
  JFRW_ASSIGN_OR_RETURN(auto reader,
                        internal::DescriptorThread::Start("jfrw-owners"));
  return std::unique_ptr<LockWaits>(new LockWaits(std::move(sampler), stacks,
                                                  frames, std::move(buffers),
                                                  std::move(reader)));
}

LockWaits::LockWaits(std::unique_ptr<LockSampler> sampler, NativeStacks& stacks,
                     size_t buffer_frames, internal::Mapping buffers,
                     std::unique_ptr<internal::DescriptorThread> reader)
    : sampler_(std::move(sampler)),
      stacks_(stacks),
      buffer_frames_(buffer_frames),
      buffers_(std::move(buffers)),
      names_(std::move(reader)) {}

// The lowest that is free, so that few pages are ever touched.
std::span<Frame> LockWaits::TakeBuffer() {
  for (size_t word = 0; word < taken_.size(); ++word) {
    for (uint64_t bits = taken_[word].load(); bits != UINT64_MAX;) {
      const size_t bit = std::countr_one(bits);
      if (!taken_[word].compare_exchange_weak(bits, bits | uint64_t{1} << bit))
        continue;
      return {buffers_.As<Frame>() + (word * 64 + bit) * buffer_frames_,
              buffer_frames_};
    }
  }
  return {};
}

void LockWaits::ReturnBuffer(const Frame* buffer) {
  const size_t index = (buffer - buffers_.As<Frame>()) / buffer_frames_;
  taken_[index / 64].fetch_and(~(uint64_t{1} << index % 64));
}

void LockWaits::Begin(pid_t owner, Wait& wait) noexcept {
  const internal::KeepErrno keep_errno;
  wait.start = sampler_->Begin();
  wait.owner = owner;
  // Now, because the owner may have exited by the end of the wait.
  if (owner != 0) wait.owner_name = names_.Of(owner);
  const std::span<Frame> buffer = TakeBuffer();
  wait.stack = buffer.first(stacks_.WalkFromCaller(buffer, 2).depth);
}

void LockWaits::End(const Wait& wait, bool waited, const void* lock,
                    std::string_view class_name) noexcept {
  names_.PublishCurrent();  // This thread is the next owner.
  const auto id = reinterpret_cast<uintptr_t>(lock);
  if (const auto times =
          waited ? sampler_->End(wait.start, id) : std::nullopt) {
    if (!has_recorded()) has_recorded_.store(true);
    const Thread owner{.name = wait.owner_name.view(), .os_id = wait.owner};
    sampler_->Record(*times, {.id = id,
                              .class_name = class_name,
                              .owner = wait.owner != 0 ? &owner : nullptr,
                              .stack = wait.stack});
  }
  if (wait.stack.data() != nullptr) ReturnBuffer(wait.stack.data());
}

}  // namespace jfrw::preload
