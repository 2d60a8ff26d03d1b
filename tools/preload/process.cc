// Starts and finishes the recording as the process starts, forks and ends.
#include "samplers/malloc/hook.h"
#include "tools/preload/control.h"
#include "tools/preload/interpose.h"
#include "tools/preload/libc.h"
#include "tools/preload/threads.h"

namespace jfrw::preload {
namespace {

// Runs after the program's atexit functions and static destructors, but before
// those of its libraries. What those free is no leak, and a function that is
// registered now runs after them.
[[gnu::destructor]] void OnExit() {
  const auto finish = [](int /*status*/, void*) {
    FinishRecording(kLongTimeout);
  };
  if (dlsym(RTLD_DEFAULT, internal::kMallocHookSymbol) == nullptr ||
      !RunAfterDestructors(finish))
    finish(0, nullptr);
}

[[gnu::constructor]] void OnLoad() {
  AdoptMainThread();
  StartAtLoad();
  at_quick_exit([] { FinishRecording(kShortTimeout); });
}

// Not a pthread_atfork handler, which could run before the allocator's own.
void OnForkedChild() {
  AdoptForkedThread();
  StartInForkedChild();
}

}  // namespace

// NOLINTBEGIN(readability-*,bugprone-reserved-identifier): libc's names.

JFRW_INTERPOSE void _exit(int status) {
  FinishRecording(kShortTimeout);
  Next()._exit(status);
  __builtin_unreachable();
}

JFRW_INTERPOSE void _Exit(int status) noexcept { _exit(status); }

JFRW_INTERPOSE pid_t fork() noexcept {
  const pid_t child = ForkUnlessBeginning();
  if (child == 0 && !in_own_code) OnForkedChild();
  return child;
}

// Its fork and _exit are inside libc, where we do not see them.
JFRW_INTERPOSE int daemon(int keep_folder, int keep_descriptors) noexcept {
  const pid_t parent = getpid();
  const bool was_running = FinishRecording(kLongTimeout);
  const int result = Next().daemon(keep_folder, keep_descriptors);
  if (getpid() != parent) {
    OnForkedChild();
  } else if (was_running) {
    StartAgain();
  }
  return result;
}

// NOLINTEND(readability-*,bugprone-reserved-identifier)

}  // namespace jfrw::preload
