#include "tools/preload/malloc/listener.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <ctime>

#include "base/keep_errno.h"

namespace jfrw::interposers {
namespace {

using internal::KeepErrno;
using internal::MallocListener;

// Sequentially consistent: either Withdraw() sees a call here, or that call
// sees no listener.
alignas(64) constinit std::atomic<int> calls_in_progress{0};

void Leave() { calls_in_progress.fetch_sub(1); }

// Unless it returns null, Leave() follows.
MallocListener* Enter() {
  if (installed.load(std::memory_order_relaxed) == nullptr) return nullptr;
  calls_in_progress.fetch_add(1);
  MallocListener* const listener = installed.load();
  if (listener == nullptr) Leave();
  return listener;
}

// The address of malloc does not tell: it may be that of the program's PLT, or
// of a wrapper that calls ours.
bool SeesMalloc() {
  this_thread.counter = {};
  this_thread.last_block = nullptr;
  void* (*const volatile allocate)(size_t) = malloc;
  void* const block = allocate(1);
  const bool was_seen = this_thread.last_block != nullptr;
  free(block);
  return was_seen;
}

void ForgetParent() {
  this_thread.counter = {};  // Or it would repeat the parent's intervals.
  calls_in_progress.store(0);
  if (installed.exchange(nullptr) != nullptr) sampled_blocks.Clear();
}

bool Install(MallocListener* listener) {
  // Forked children inherit the handler, and the flag.
  static constinit std::atomic<bool> handles_forks{false};
  if (!handles_forks.exchange(true))
    pthread_atfork(nullptr, nullptr, ForgetParent);
  MallocListener* none = nullptr;
  return installed.compare_exchange_strong(none, listener);
}

// A call may never end, as when a signal handler has interrupted it to exit.
bool Withdraw() {
  installed.store(nullptr);
  constexpr timespec kMillisecond{0, 1'000'000};
  bool is_unused = calls_in_progress.load() == 0;
  for (int waits = 0; waits < 500 && !is_unused; ++waits) {
    nanosleep(&kMillisecond, nullptr);
    is_unused = calls_in_progress.load() == 0;
  }
  sampled_blocks.Clear();
  return is_unused;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): kMallocHookSymbol.
extern "C" [[gnu::visibility(
    "default")]] constinit const internal::MallocHook jfrw_malloc_hook_1{
    SeesMalloc, Install, Withdraw, &sampled_blocks};

uint64_t Weigh(size_t bytes) {
  MallocListener* const listener = Enter();
  if (listener == nullptr) {
    this_thread.counter = {};
    return 0;
  }
  const uint64_t weight = listener->Weigh(this_thread.counter, bytes);
  Leave();
  return weight;
}

void ReportAllocation(const void* block, uint64_t weight, uintptr_t caller) {
  ThreadState& thread = this_thread;
  if (block != nullptr && weight != 0 && !thread.is_recording) {
    if (MallocListener* const listener = Enter()) {
      const KeepErrno keep_errno;
      thread.is_recording = true;
      listener->Record(block, weight,
                       thread.outer_caller != 0 ? thread.outer_caller : caller);
      thread.is_recording = false;
      Leave();
    }
  }
  thread.last_block = block;
}

void ReportFree(const void* block) { PendingFree(block).End(true); }

PendingFree::PendingFree(const void* block) {
  if (block == nullptr || !MayBeSampled(block)) return;
  MallocListener* const listener = Enter();
  if (listener == nullptr) return;
  const KeepErrno keep_errno;
  if (listener->BeginFree(block, release_)) {
    listener_ = listener;
  } else {
    Leave();
  }
}

void PendingFree::End(bool was_freed) {
  if (listener_ == nullptr) return;
  const KeepErrno keep_errno;
  listener_->EndFree(release_, was_freed);
  Leave();
}

}  // namespace jfrw::interposers
