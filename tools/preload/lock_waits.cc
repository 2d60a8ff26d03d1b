#include "tools/preload/lock_waits.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <charconv>
#include <cstring>
#include <utility>

#include "base/keep_errno.h"
#include "base/status.h"
#include "clocks/posix_clock.h"

namespace jfrw::preload {
namespace {

constexpr int64_t kNameLifeNanos = 20'000'000;

struct CachedName {
  pid_t thread = 0;
  int64_t expires = 0;
  internal::KernelThreadName name;
};

// The owners that this thread has lately waited for.
[[gnu::tls_model(
    "initial-exec")]] constinit thread_local std::array<CachedName, 8> owners;

// Also finds the owner of a lock that is shared with another process. libc's
// open() and read() would make locking a cancellation point.
internal::KernelThreadName ReadName(pid_t thread) {
  char path[32] = "/proc/";
  std::memcpy(std::to_chars(path + 6, path + 20, thread).ptr, "/comm", 6);
  internal::KernelThreadName name;
  const long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return name;
  const long size = syscall(SYS_read, fd, name.text, sizeof name.text);
  syscall(SYS_close, fd);
  if (size > 0) name.text[size - 1] = '\0';  // The newline.
  return name;
}

internal::KernelThreadName NameOf(pid_t thread) {
  const int64_t now = internal::ReadNanos(CLOCK_MONOTONIC_COARSE);
  CachedName& cached = owners[static_cast<size_t>(thread) % owners.size()];
  if (cached.thread != thread || cached.expires <= now)
    cached = {thread, now + kNameLifeNanos, ReadName(thread)};
  return cached.name;
}

}  // namespace

absl::StatusOr<std::unique_ptr<LockWaits>> LockWaits::Start(
    Recorder& recorder, const LockSamplerOptions& options,
    NativeStacks& stacks) {
  // The recorder marks a stack as truncated if it is given more than it keeps.
  const size_t frames = recorder.max_stack_depth() + 1;
  JFRW_ASSIGN_OR_RETURN(auto buffers, internal::Mapping::Anonymous(
                                          kBuffers * frames * sizeof(Frame)));
  JFRW_ASSIGN_OR_RETURN(auto sampler, LockSampler::Start(recorder, options));
  return std::unique_ptr<LockWaits>(
      new LockWaits(std::move(sampler), stacks, frames, std::move(buffers)));
}

LockWaits::LockWaits(std::unique_ptr<LockSampler> sampler, NativeStacks& stacks,
                     size_t buffer_frames, internal::Mapping buffers)
    : sampler_(std::move(sampler)),
      stacks_(stacks),
      buffer_frames_(buffer_frames),
      buffers_(std::move(buffers)) {}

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
  if (owner != 0) wait.owner_name = NameOf(owner);
  const std::span<Frame> buffer = TakeBuffer();
  wait.stack = buffer.first(stacks_.WalkFromCaller(buffer, 2).depth);
}

void LockWaits::End(const Wait& wait, bool waited, const void* lock,
                    std::string_view class_name) noexcept {
  const auto id = reinterpret_cast<uintptr_t>(lock);
  if (const auto times =
          waited ? sampler_->End(wait.start, id) : std::nullopt) {
    const Thread owner{.name = wait.owner_name.view(), .os_id = wait.owner};
    sampler_->Record(*times, {.id = id,
                              .class_name = class_name,
                              .owner = wait.owner != 0 ? &owner : nullptr,
                              .stack = wait.stack});
  }
  if (wait.stack.data() != nullptr) ReturnBuffer(wait.stack.data());
}

}  // namespace jfrw::preload
