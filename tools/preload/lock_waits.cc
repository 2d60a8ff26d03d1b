#include "tools/preload/lock_waits.h"

#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "base/keep_errno.h"
#include "base/status.h"

namespace jfrw::preload {

absl::StatusOr<std::shared_ptr<LockWaits>> LockWaits::Start(
    std::shared_ptr<internal::SamplerContext> context,
    const LockSamplerOptions& options, NativeStacks& stacks) {
  Recorder& recorder = *context->recorder;
  JFRW_ASSIGN_OR_RETURN(auto reader,
                        internal::DescriptorThread::Start("jfrw-owners"));
  std::shared_ptr<LockWaits> waits(
      new LockWaits(std::move(context), stacks, std::move(reader)));
  JFRW_RETURN_IF_ERROR(waits->buffers_.Prepare());
  JFRW_RETURN_IF_ERROR(waits->open_.Prepare(options));
  JFRW_ASSIGN_OR_RETURN(waits->on_flush_,
                        recorder.OnFlush([&self = *waits](FlushReason reason) {
                          self.WritePending(reason);
                        }));
  return waits;
}

LockWaits::LockWaits(std::shared_ptr<internal::SamplerContext> context,
                     NativeStacks& stacks,
                     std::unique_ptr<internal::DescriptorThread> reader)
    : context_(std::move(context)),
      stacks_(stacks),
      buffers_(*context_->recorder),
      names_(std::move(reader)),
      open_(*context_->recorder) {}

template <typename Use>
inline void LockWaits::WithStack(Use use) noexcept {
  constexpr size_t kOwnFrames = 2;  // Our function and the interposer.
  const internal::StackBuffers::Loan loan(buffers_);
  // If every buffer is in use, the frames nearest the lock are better than
  // none.
  std::array<Frame, 32> few;
  const std::span<Frame> room = loan.frames().empty() ? few : loan.frames();
  const size_t depth = stacks_.WalkFromCaller(room, kOwnFrames).depth;
  use(room.first(depth), /*truncated=*/depth == room.size());
}

bool LockWaits::Begin(Wait& wait) noexcept {
  const internal::KeepErrno keep_errno;
  // Now, because the owner may have exited by the end of the wait.
  if (wait.owner != 0) wait.owner_name = names_.Prefetch(wait.owner);
  names_.PublishCurrent();  // This thread is the next owner.
  if (open_.sampler().IsLikelyRecorded(wait.lock)) return true;
  wait.start = open_.sampler().Begin();
  return false;
}

void LockWaits::MakeVisible(Wait& wait) noexcept {
  const internal::KeepErrno keep_errno;
  OpenWait open{.wait = wait,
                .waiter = internal::CurrentThreadId(),
                .waiter_name = names_.PublishCurrent()};
  WithStack([&](std::span<const Frame> frames, bool truncated) {
    open.stack = context_->recorder->RetainStack(frames, truncated);
  });
  wait.is_visible = true;
  wait.index = open_.Open(open, wait.start);
  if (!wait.index && wait.start == kNow) wait.start = open_.sampler().Begin();
}

void LockWaits::End(const Wait& wait, bool waited) noexcept {
  const internal::KeepErrno keep_errno;
  std::optional<LockWait> times;
  const auto end = [&](int64_t since) {
    if (waited) times = open_.sampler().End(since, wait.lock);
  };
  if (wait.index) {
    open_.Close(*wait.index, [&](const OpenWait& open, int64_t since) {
      end(since);
      if (!times || !open.stack) return;
      Record(*times, wait, {.stack_handle = open.stack.handle()});
      times.reset();
    });
  } else {
    if (wait.is_visible) open_.CloseUntracked();
    end(wait.start);
  }
  if (times) {
    WithStack([&](std::span<const Frame> frames, bool truncated) {
      Record(*times, wait, {.stack = frames, .truncated = truncated});
    });
  }
  names_.PublishCurrent();
}

void LockWaits::Record(LockWait times, const Wait& wait,
                       LockInfo rest) noexcept {
  internal::KernelThreadName name = wait.owner_name;
  if (wait.owner != 0 && name.view().empty()) name = names_.Of(wait.owner);
  const Thread owner{.name = name.view(), .os_id = wait.owner};
  rest.id = wait.lock;
  rest.class_name = wait.class_name;
  rest.owner = wait.owner != 0 ? &owner : nullptr;
  open_.Record(times, rest);
}

void LockWaits::WritePending(FlushReason reason) {
  open_.WritePending(reason, [&](const OpenWait& open, auto claim) {
    // Without room for its stack, the waiter takes that again at the end.
    if (!open.stack && reason != FlushReason::kStop) return;
    if (!internal::ThreadExists(open.waiter)) return;  // It was cancelled.
    const Thread waiter{.name = open.waiter_name.view(), .os_id = open.waiter};
    const TraceContext context = internal::TraceContextOf(open.waiter);
    if (const std::optional<LockWait> times = claim()) {
      Record(*times, open.wait,
             {.waiter = &waiter,
              .stack_handle = open.stack.handle(),
              .context = &context});
    }
  });
}

void LockWaits::Stop() noexcept {
  if (stopped_.exchange(true)) return;
  internal::NoThrow([&] {
    on_flush_ = {};
    WritePending(FlushReason::kStop);
    open_.Stop();
    names_.Stop();
  });
}

}  // namespace jfrw::preload
