#include "tools/preload/thread_names.h"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

#include "base/descriptor.h"
#include "clocks/posix_clock.h"
#include "tools/preload/interpose.h"

namespace jfrw::preload {
namespace {

using internal::KernelThreadName;

constexpr int64_t kNameLifeNanos = 20'000'000;

[[gnu::tls_model(
    "initial-exec")]] constinit thread_local int64_t next_publication = 0;

[[gnu::tls_model(
    "initial-exec")]] constinit thread_local KernelThreadName published_name;

int64_t Now() { return internal::ReadNanos(CLOCK_MONOTONIC_COARSE); }

KernelThreadName ReadName(pid_t thread) {
  char path[32] = "/proc/";
  std::memcpy(std::to_chars(path + 6, path + 20, thread).ptr, "/comm", 6);
  KernelThreadName name;
  const internal::Descriptor file(open(path, O_RDONLY | O_CLOEXEC));
  const ssize_t size = read(file.get(), name.text, sizeof name.text);
  if (size > 0) name.text[size - 1] = '\0';  // The newline.
  return name;
}

// A handler may suspend its thread, as a collector's does, or never return. It
// must not do so while the thread holds a lock that other waiters need.
class BlockedSignals {
 public:
  BlockedSignals() {
    const sigset_t all = internal::AllSignalsButFaults();
    Next().pthread_sigmask(SIG_BLOCK, &all, &previous_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() {
    Next().pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
  }

 private:
  sigset_t previous_{};
};

}  // namespace

KernelThreadName ThreadNames::PublishCurrent() noexcept {
  if (const int64_t now = Now(); now >= next_publication) {
    next_publication = now + kNameLifeNanos / 2;
    published_name.ReadCurrent();
    Store(internal::CurrentThreadId(), published_name);
  }
  return published_name;
}

ThreadNames::ThreadNames(std::unique_ptr<internal::DescriptorThread> reader)
    : reader_(std::move(reader)) {
  reader_->SetBackgroundWork([this] {
    for (std::atomic<pid_t>& wanted : wanted_) {
      if (const pid_t thread = wanted.exchange(0))
        Store(thread, ReadName(thread));
    }
  });
}

KernelThreadName ThreadNames::Prefetch(pid_t thread) noexcept {
  KernelThreadName name;
  if (Find(thread, /*must_be_fresh=*/true, name)) return name;
  if (wanted_[static_cast<size_t>(thread) % wanted_.size()].exchange(thread) !=
      thread)
    reader_->Request();
  return name;
}

KernelThreadName ThreadNames::Of(pid_t thread) noexcept {
  KernelThreadName name;
  if (Find(thread, /*must_be_fresh=*/false, name)) return name;
  const BlockedSignals blocked;
  const std::lock_guard lock(mutex_);
  if (stopped_) return name;
  // Our thread may have been reading it for Prefetch().
  return reader_->Run([&] {
    if (!Find(thread, /*must_be_fresh=*/false, name))
      Store(thread, name = ReadName(thread));
    return name;
  });
}

void ThreadNames::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  lock.unlock();  // Ending may wait for malloc, whose holder may be in Of().
  reader_->End();
}

bool ThreadNames::Find(pid_t thread, bool must_be_fresh,
                       KernelThreadName& name) {
  Entry& entry = EntryOf(thread);
  if (entry.busy.test_and_set(std::memory_order_acquire)) return false;
  const bool found =
      entry.thread == thread && (!must_be_fresh || entry.expires > Now());
  if (found) name = entry.name;
  entry.busy.clear(std::memory_order_release);
  return found;
}

void ThreadNames::Store(pid_t thread, const KernelThreadName& name) {
  if (name.view().empty()) return;  // It has exited.
  Entry& entry = EntryOf(thread);
  if (entry.busy.test_and_set(std::memory_order_acquire)) return;
  entry.thread = thread;
  entry.expires = Now() + kNameLifeNanos;
  entry.name = name;
  entry.busy.clear(std::memory_order_release);
}

}  // namespace jfrw::preload
