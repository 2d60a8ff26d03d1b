#include "jfrw/at_exit.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

namespace jfrw::c {
namespace {

// The part of the exiting thread's stack whose frames have returned.
constinit std::atomic<uintptr_t> gone_begin{0};
constinit std::atomic<uintptr_t> gone_end{0};

constinit std::mutex mutex;  // Guards the next, and is held during the flush.
constinit std::vector<jfrw_recorder*>* running = nullptr;

void MarkReturnedFrames(NativeStacks& native) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* stack = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &stack, &size);
  pthread_attr_destroy(&attributes);
  // exit() is this short. Its symbol would take milliseconds to look up, while
  // the writer went on using the dead frames.
  constexpr uintptr_t kExitBytes = 128;
  uintptr_t end =
      reinterpret_cast<uintptr_t>(stack) + size;  // If it is not found.
  bool is_caller = false;
  native.Visit(nullptr, [&](const NativeFrame& frame) {
    if (is_caller && frame.stack_pointer != 0)
      end = std::min(end, frame.stack_pointer);
    return !std::exchange(
        is_caller,
        frame.address - reinterpret_cast<uintptr_t>(&std::exit) < kExitBytes);
  });
  gone_begin.store(reinterpret_cast<uintptr_t>(stack));
  gone_end.store(end);
}

void FlushAll() {
  // It is held if exit() is in a signal handler that interrupted this file.
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock || running->empty()) return;
  MarkReturnedFrames(*running->front()->native);
  for (jfrw_recorder* recorder : *running) {
    if (IsGone(recorder->vital_context)) {
      std::fputs(
          "jfrw: the last events are lost, since main() returned without "
          "jfrw_stop(), and the recorder's context was on its stack\n",
          stderr);
    } else if (const absl::Status status = recorder->recorder->Flush();
               !status.ok()) {
      recorder->recorder->Log(LogLevel::kError, internal::Explain(status));
    }
  }
}

}  // namespace

void FlushAtExit(jfrw_recorder& recorder) {
  const std::lock_guard lock(mutex);
  if (running == nullptr) {
    running = new std::vector<jfrw_recorder*>;
    std::atexit([] { internal::NoThrow(FlushAll); });
    // The parent's recorders are not the child's to flush.
    pthread_atfork(nullptr, nullptr, [] {
      std::construct_at(&mutex);
      std::construct_at(running);
    });
  }
  running->push_back(&recorder);
}

void CancelFlushAtExit(jfrw_recorder& recorder) noexcept {
  const std::lock_guard lock(mutex);
  std::erase(*running, &recorder);
}

bool IsGone(const void* context) noexcept {
  const auto address = reinterpret_cast<uintptr_t>(context);
  return address < gone_end.load(std::memory_order_relaxed) &&
         address >= gone_begin.load();
}

}  // namespace jfrw::c
