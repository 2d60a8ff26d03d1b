// Preloaded into a JVM, this times whichever handler is installed for SIGPROF.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "clocks/read_counter.h"
#include "tests/bench/probe/handler_totals.h"

namespace jfrw::bench {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

constinit std::atomic<Handler> wrapped{nullptr};
constinit HandlerTotals* totals = nullptr;

[[gnu::constructor]] void MapTotals() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread so far.
  const char* const path = std::getenv(kTotalsVariable);
  const int file = path != nullptr ? open(path, O_RDWR | O_CLOEXEC) : -1;
  void* const memory = mmap(nullptr, sizeof *totals, PROT_READ | PROT_WRITE,
                            MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) {
    std::perror(kTotalsVariable);
    _exit(1);
  }
  close(file);
  totals = static_cast<HandlerTotals*>(memory);
}

long ContextSwitches() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

uint64_t Ticks() {
#ifdef __x86_64__
  __builtin_ia32_lfence();
#endif
  return jfrw::internal::ReadCpuCounter();
}

void TimeHandler(int signal, siginfo_t* info, void* context) {
  const Handler handler = wrapped.load();
  const long switches = ContextSwitches();
  const uint64_t before = Ticks();
  handler(signal, info, context);
  const uint64_t ticks = Ticks() - before;
  const bool kept_cpu = ContextSwitches() == switches;
  ++std::atomic_ref(totals->calls);
  if (!kept_cpu) return;
  ++std::atomic_ref(totals->timed_calls);
  std::atomic_ref(totals->ticks) += ticks;
}

}  // namespace

// Callers get their own handler back in `previous`, so they see no difference.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int sigaction(
    int signal, const struct sigaction* action,
    struct sigaction* previous) noexcept {
  static const auto next =
      reinterpret_cast<decltype(&::sigaction)>(dlsym(RTLD_NEXT, "sigaction"));
  if (signal != SIGPROF) return next(signal, action, previous);
  const Handler earlier = wrapped.load();
  struct sigaction timed{};
  if (action != nullptr && (action->sa_flags & SA_SIGINFO) != 0) {
    timed = *action;
    wrapped.store(timed.sa_sigaction);
    timed.sa_sigaction = TimeHandler;
    action = &timed;
  }
  const int result = next(signal, action, previous);
  if (result == 0 && previous != nullptr &&
      previous->sa_sigaction == TimeHandler) {
    previous->sa_sigaction = earlier;
  }
  return result;
}

}  // namespace jfrw::bench
