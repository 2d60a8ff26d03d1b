#include "samplers/core/stack_buffers.h"

#include "base/status.h"

namespace jfrw::internal {

StackBuffers::StackBuffers(Recorder& recorder)
    : depth_(recorder.max_stack_depth() + 1),
      account_(recorder.memory(), "a sampler's stacks",
               PlannedMemory(recorder.memory_limit())) {}

StackBuffers::Loan::Loan(StackBuffers& from) noexcept {
  for (size_t i = 0; i < kCount; ++i) {
    Buffer& buffer = from.buffers_[i];
    if (buffer.busy.exchange(true, std::memory_order_acquire)) continue;
    if (buffer.is_reserved || from.account_.TryReserve(from.BufferBytes())) {
      buffer.is_reserved = true;
      busy_ = &buffer.busy;
      frames_ = {from.frames_.As<Frame>() + i * from.depth_, from.depth_};
      return;
    }
    buffer.busy.store(false, std::memory_order_release);
  }
}

absl::Status StackBuffers::Prepare() {
  JFRW_ASSIGN_OR_RETURN(frames_, Mapping::Anonymous(kCount * BufferBytes()));
  JFRW_RETURN_IF_ERROR(account_.Reserve(BufferBytes()));
  buffers_[0].is_reserved = true;
  return absl::OkStatus();
}

}  // namespace jfrw::internal
