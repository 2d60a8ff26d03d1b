// The sampler of the shared C library, loaded by dlopen().

#include <dlfcn.h>
#include <sys/syscall.h>

#include <csignal>
#include <tuple>

#include "base/thread.h"
#include "jfrw/jfrw.h"
#include "tests/samplers/cpu/own_process.h"
#include "tests/samplers/cpu/sampling.h"
#include "tests/support/usage.h"

namespace {

constinit thread_local bool in_handler = false;
std::atomic<int> trapped_allocations = 0;
std::atomic<int> trapped_frees = 0;
std::atomic<int> trapped_locks = 0;

}  // namespace

// These replace libc's for the whole process, and count calls from the handler.
// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-*)
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void __libc_free(void*);

void* malloc(size_t size) {
  if (in_handler) ++trapped_allocations;
  return __libc_malloc(size);
}
void* calloc(size_t count, size_t size) {
  if (in_handler) ++trapped_allocations;
  return __libc_calloc(count, size);
}
void* realloc(void* old, size_t size) {
  if (in_handler) ++trapped_allocations;
  return __libc_realloc(old, size);
}
void free(void* memory) {
  if (in_handler) ++trapped_frees;
  __libc_free(memory);
}
int pthread_mutex_lock(pthread_mutex_t* mutex) {
  if (in_handler) ++trapped_locks;
  const timespec never{.tv_sec = INT64_MAX};
  return pthread_mutex_timedlock(mutex, &never);
}
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,readability-*)

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `name`.
#define JFRW_IMPORT(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(Find(#name))
// NOLINTEND(bugprone-macro-parentheses)

// The library, with a running recorder.
struct Library {
  explicit Library(const std::string& file = Path())
      : handle(dlopen(file.c_str(), RTLD_LAZY)) {
    const std::string path = folder.Path("test.jfr");
    const jfrw_options options{
        .size = sizeof options,
        .path = path.c_str(),
        .log = [](void*, jfrw_log_level, const char*) {}};
    REQUIRE(jfrw_start(&options, &recorder, nullptr) == JFRW_OK);
  }
  ~Library() {
    jfrw_free(recorder);
    dlclose(handle);
  }

  static std::string Path() { return Runfile("tools/package/libjfrw.so"); }
  static int Signal() { return SIGRTMIN + 3; }

  void* Find(const char* name) const {
    REQUIRE(handle != nullptr);
    return dlsym(handle, name);
  }

  jfrw_cpu_sampler* Start(jfrw_cpu_options options = {}) const {
    options.size = sizeof options;
    options.interval_nanos = 1'000'000;
    options.signal = Signal();
    jfrw_cpu_sampler* sampler = nullptr;
    jfrw_error error{};
    if (jfrw_cpu_start(recorder, &options, &sampler, &error) != JFRW_OK) {
      FAIL(error.message);
    }
    return sampler;
  }

  uint64_t Samples(const jfrw_cpu_sampler* sampler) const {
    jfrw_cpu_statistics statistics{.size = sizeof statistics};
    jfrw_cpu_get_statistics(sampler, &statistics);
    return statistics.samples;
  }

  void* handle;
  TempDir folder;
  jfrw_recorder* recorder = nullptr;
  JFRW_IMPORT(jfrw_start);
  JFRW_IMPORT(jfrw_free);
  JFRW_IMPORT(jfrw_thread_new);
  JFRW_IMPORT(jfrw_thread_free);
  JFRW_IMPORT(jfrw_cpu_start);
  JFRW_IMPORT(jfrw_cpu_add_current_thread);
  JFRW_IMPORT(jfrw_cpu_get_statistics);
  JFRW_IMPORT(jfrw_cpu_free);
};

std::jthread Repeat(const std::function<void()>& body) {
  return std::jthread([body](const std::stop_token& stop) {
    while (!stop.stop_requested()) body();
  });
}

// Wraps the library's handler in one that sets `in_handler`, and keeps the last
// signal.
struct sigaction library_action;
thread_local siginfo_t last_signal;
void WatchHandler() {
  REQUIRE(sigaction(Library::Signal(), nullptr, &library_action) == 0);
  struct sigaction wrapper = library_action;
  wrapper.sa_sigaction = [](int signal, siginfo_t* info, void* context) {
    last_signal = *info;
    in_handler = true;
    library_action.sa_sigaction(signal, info, context);
    in_handler = false;
  };
  REQUIRE(sigaction(Library::Signal(), &wrapper, nullptr) == 0);
}

TEST_CASE("a thousand starts and stops and a dlclose leave nothing behind") {
  if (RanInOwnProcess()) return;
  static std::atomic<int> walks = 0;
  {
    const Library library;
    const std::jthread load = Repeat([] { Burn(1ms); });
    for (int i = 0; i < 1'000; ++i) {
      jfrw_cpu_sampler* const sampler = library.Start();
      if (i % 100 == 0) {
        CHECK(Eventually([&] { return library.Samples(sampler) > 0; }));
      }
      library.jfrw_cpu_free(sampler);
    }
    CHECK(TimerCount(getpid()) == 0);

    jfrw_cpu_sampler* const sampler = library.Start(
        {.walk = [](void*, const void*, jfrw_frame*, size_t, bool*) -> size_t {
          ++walks;
          return 0;
        }});
    CHECK(TimerCount(getpid()) >= 3);
    WatchHandler();
    while (last_signal.si_code != SI_TIMER || walks == 0) Burn(1ms);
    library.jfrw_cpu_free(sampler);
  }
  CHECK(TimerCount(getpid()) == 0);
  // Kernels before 6.13 deliver a signal whose timer is deleted. This is one.
  const int before = walks;
  siginfo_t late = last_signal;
  last_signal = {};
  REQUIRE(syscall(SYS_rt_tgsigqueueinfo, getpid(), internal::CurrentThreadId(),
                  Library::Signal(), &late) == 0);
  CHECK(last_signal.si_code == SI_TIMER);
  CHECK(walks == before);
}

TEST_CASE("a stop waits for a stalled handler") {
  if (RanInOwnProcess()) return;
  static std::atomic<bool> stalled = false;
  static std::atomic<bool> released = false;
  static thread_local bool stalls = false;
  const Library library;
  jfrw_cpu_sampler* const sampler = library.Start(
      {.walk = [](void*, const void*, jfrw_frame*, size_t, bool*) -> size_t {
        if (stalls) stalled = true;
        while (stalls && !released) std::this_thread::sleep_for(1ms);
        return 0;
      }});
  const std::jthread victim = Repeat([] {
    stalls = true;
    Burn(1ms);
  });
  CHECK(Eventually([] { return stalled.load(); }));
  const std::jthread releaser([] {
    std::this_thread::sleep_for(300ms);
    released = true;
  });
  library.jfrw_cpu_free(sampler);
  CHECK(released);
  CHECK(TimerCount(getpid()) == 0);
}

TEST_CASE("two copies of the library can share a signal") {
  if (RanInOwnProcess()) return;
  const TempDir folder;
  WriteFile(folder.Path("copy.so"), ReadFile(Library::Path()));
  const Library first;
  const Library second(folder.Path("copy.so"));
  jfrw_cpu_sampler* const first_sampler = first.Start();
  jfrw_cpu_sampler* const second_sampler = second.Start();
  Burn(400ms);
  CHECK(first.Samples(first_sampler) > 200);
  CHECK(second.Samples(second_sampler) > 200);
  first.jfrw_cpu_free(first_sampler);
  second.jfrw_cpu_free(second_sampler);
}

TEST_CASE("the handler neither allocates nor locks") {
  if (RanInOwnProcess()) return;
  const auto allocate = [] {
    for (size_t size = 16; size < 1 << 20; size *= 2) {
      std::ignore = std::string(size, 'x');
    }
  };
  // It is older than the library, so it has none of its lazy TLS.
  const std::jthread elder = Repeat(allocate);
  const Library library;
  jfrw_cpu_sampler* const sampler = library.Start();
  WatchHandler();
  std::atomic<int> loads = 0;
  {
    const std::jthread loader = Repeat([&] {
      if (void* const other = dlopen("libresolv.so.2", RTLD_NOW)) {
        dlclose(other);
        ++loads;
      }
    });
    const std::jthread spawner = Repeat([&] {
      std::thread([&] {
        library.jfrw_cpu_add_current_thread(sampler);
        for (int i = 0; i < 50; ++i) allocate();
      }).join();
    });
    CHECK(Eventually(
        [&] { return library.Samples(sampler) > 2'000 && loads > 100; }));
  }
  library.jfrw_cpu_free(sampler);
  CHECK(trapped_allocations == 0);
  CHECK(trapped_frees == 0);
  CHECK(trapped_locks == 0);
}

TEST_CASE("the traps catch a handler that does allocate and lock") {
  if (RanInOwnProcess()) return;
  Library library;
  // Set only while this thread is in neither malloc() nor the library.
  static thread_local std::atomic<jfrw_cpu_sampler*> misused = nullptr;
  jfrw_cpu_sampler* const sampler = library.Start(
      {.walk = [](void* context, const void*, jfrw_frame*, size_t,
                  bool*) -> size_t {
         if (misused == nullptr) return 0;
         const auto& loaded = *static_cast<Library*>(context);
         const jfrw_thread_info info{.size = sizeof info, .name = "name"};
         jfrw_thread* thread = nullptr;
         loaded.jfrw_thread_new(&info, &thread, nullptr);
         loaded.jfrw_thread_free(thread);
         loaded.jfrw_cpu_add_current_thread(misused);
         return 0;
       },
       .context = &library});
  WatchHandler();
  misused = sampler;
  Burn(200ms);
  misused = nullptr;
  library.jfrw_cpu_free(sampler);
  CHECK(trapped_allocations > 0);
  CHECK(trapped_frees > 0);
  CHECK(trapped_locks > 0);
}

}  // namespace
}  // namespace jfrw::test
