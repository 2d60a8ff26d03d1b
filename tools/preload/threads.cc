#include "tools/preload/threads.h"

#include <atomic>
#include <cerrno>
#include <chrono>
#include <new>

#include "base/status.h"
#include "base/thread.h"
#include "tools/preload/control.h"
#include "tools/preload/interpose.h"
#include "tools/preload/libc.h"
#include "tools/preload/signals.h"

namespace jfrw::preload {
namespace {

struct Routine {
  void* (*function)(void*);
  void* argument;
};

// The program's threads that have been created and have not ended.
constinit std::atomic<int> program_threads{1};

// The values of EndKey(). Its destructor sets the key again once, so that it
// runs in the next iteration, after the program's own TLS destructors.
constexpr char kRunning = 0;
constexpr char kEnding = 1;

pthread_key_t EndKey();

void OnThreadEnd(void* state) {
  if (state == &kRunning) {
    pthread_setspecific(EndKey(), &kEnding);
    return;
  }
  if (internal::ThreadRegistry* const threads = CurrentThreadRegistry()) {
    const OwnCode own_code;
    internal::NoThrow([&] { threads->RemoveCurrent(); });
  }
  // After main's pthread_exit, our threads would keep the process alive.
  if (program_threads.fetch_sub(1) == 1) FinishRecording(kLongTimeout);
}

// A destructor in the frame around the start routine would not work: our
// statically linked unwinder aborts when the forced unwind of libc's
// pthread_exit reaches that frame.
pthread_key_t EndKey() {
  static const pthread_key_t key = [] {
    pthread_key_t created = 0;
    pthread_key_create(&created, OnThreadEnd);
    return created;
  }();
  return key;
}

Routine Take(void* routine) {
  const Routine taken = *static_cast<Routine*>(routine);
  delete static_cast<Routine*>(routine);
  return taken;
}

[[gnu::noinline]] Routine RegisterProgramThread(void* routine) noexcept {
  const OwnCode own_code;
  pthread_setspecific(EndKey(), &kRunning);
  UnblockReservedSignal();
  // Not in pthread_create(), whose caller may hold the loader's lock.
  AwaitOutput(std::chrono::milliseconds(200));
  if (internal::ThreadRegistry* const threads = CurrentThreadRegistry())
    internal::NoThrow([&] { threads->Add(internal::CurrentThreadId()); });
  return Take(routine);
}

// Ends in a tail call, which keeps it out of the thread's stacks.
void* RunProgramThread(void* routine) {
  const Routine taken = RegisterProgramThread(routine);
  return taken.function(taken.argument);
}

void* RunOwnThread(void* routine) {
  in_own_code = true;
  const Routine taken = Take(routine);
  return taken.function(taken.argument);
}

}  // namespace

void AdoptMainThread() { pthread_setspecific(EndKey(), &kRunning); }

bool IsOnlyProgramThread() { return program_threads.load() == 1; }

void AdoptForkedThread() {
  program_threads.store(1);
  AdoptMainThread();
}

// NOLINTNEXTLINE(readability-*): libc's name.
JFRW_INTERPOSE int pthread_create(pthread_t* thread,
                                  const pthread_attr_t* attributes,
                                  void* (*function)(void*),
                                  void* argument) noexcept {
  auto* const routine = new (std::nothrow) Routine{function, argument};
  if (routine == nullptr) return EAGAIN;
  const bool is_own = in_own_code;
  pthread_attr_t larger;
  if (!is_own) {
    attributes = WithRoomForSamples(attributes, larger);
    ++program_threads;
    RequestOutput();
  }
  const int error = Next().pthread_create(
      thread, attributes, is_own ? RunOwnThread : RunProgramThread, routine);
  if (error != 0) {
    delete routine;
    if (!is_own) --program_threads;
  }
  return error;
}

}  // namespace jfrw::preload
