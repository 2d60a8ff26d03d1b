// The C ABI's threads.

#include <pthread.h>

#include <atomic>

#include "jfrw/boundary.h"

namespace jfrw::c {
namespace {

void Release(const jfrw_thread* thread) {
  if (thread != nullptr && thread->holders.fetch_sub(1) == 1) delete thread;
}

void ReleaseAtThreadExit(void* thread) {
  if (CurrentThread() == thread) SetCurrentThread(nullptr);
  Release(static_cast<const jfrw_thread*>(thread));
}

// Each OS thread's current jfrw_thread.
pthread_key_t current_key;
constinit std::atomic<bool> has_key{false};

absl::Status MakeKey() {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    has_key.store(pthread_key_create(&current_key, ReleaseAtThreadExit) == 0);
  });
  return has_key.load() ? absl::OkStatus()
                        : absl::ResourceExhaustedError(
                              "the process has no thread-specific key left");
}

// A library that holds the static archive may be unloaded before its threads
// end.
[[gnu::destructor]] void DeleteKey() {
  if (has_key.exchange(false)) pthread_key_delete(current_key);
}

}  // namespace
}  // namespace jfrw::c

namespace c = jfrw::c;

jfrw_result jfrw_thread_new(const jfrw_thread_info* info, jfrw_thread** thread,
                            jfrw_error* error) {
  const auto make = [&] {
    *thread = nullptr;
    JFRW_RETURN_IF_ERROR(c::MakeKey());
    JFRW_ASSIGN_OR_RETURN(const auto given, c::Read(*info, "jfrw_thread_info"));
    *thread = new jfrw_thread({c::Text(given.name), given.id, given.os_id,
                               c::Text(given.group), given.is_virtual != 0});
    return absl::OkStatus();
  };
  return c::Call(error, make, info, thread);
}

void jfrw_thread_free(jfrw_thread* thread) { c::Release(thread); }

void jfrw_set_current_thread(const jfrw_thread* thread) {
  if (thread != nullptr)
    thread->holders.fetch_add(1, std::memory_order_relaxed);
  jfrw::SetCurrentThread(thread);
  if (!c::has_key.load(std::memory_order_acquire)) return;
  const void* const previous = pthread_getspecific(c::current_key);
  if (pthread_setspecific(c::current_key, thread) == 0)
    c::Release(static_cast<const jfrw_thread*>(previous));
}
