// NativeStacks::WalkSleeping().

#include <alloca.h>
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/thread.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "clocks/posix_clock.h"
#include "samplers/native/native_stacks.h"
#include "samplers/native/registers.h"
#include "tests/samplers/cpu/own_process.h"
#include "tests/samplers/native/blockers.h"
#include "tests/samplers/native/generated.h"
#include "tests/samplers/native/sleepers.h"
#include "tests/support/files.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

// A thread that runs `body`, which blocks in read() on its argument.
class Sleeper {
 public:
  explicit Sleeper(std::function<void(int)> body) {
    REQUIRE(pipe(ends_) == 0);
    thread_ = std::thread([this, body = std::move(body)] {
      id_.store(internal::CurrentThreadId());
      body(ends_[0]);
    });
    while (!IsReading()) usleep(200);
  }
  ~Sleeper() {
    close(ends_[1]);
    thread_.join();
    close(ends_[0]);
  }

  pid_t id() const { return id_.load(); }

  Walks Walk(NativeStacks& stacks) const {
    for (;; usleep(200)) {
      if (const auto walks = WalkBothWays(stacks, stacks, id())) return *walks;
    }
  }

 private:
  bool IsReading() const {
    char expected[32];
    std::snprintf(expected, sizeof expected, "%d 0x%x ", SYS_read, ends_[0]);
    return id() != 0 &&
           ReadFile("/proc/self/task/" + std::to_string(id()) + "/syscall")
               .starts_with(expected);
  }

  int ends_[2] = {};
  std::atomic<pid_t> id_{0};
  std::thread thread_;
};

// Without namespaces and template arguments.
std::string Simplified(const std::string& path) {
  std::string simple;
  for (std::string_view name : absl::StrSplit(path, ';', absl::SkipEmpty())) {
    name = name.substr(0, name.find('<'));
    simple.append(name.substr(name.rfind(':') + 1)).append(";");
  }
  return simple;
}

void CheckScenes(const std::vector<blockers::Scene>& scenes) {
  const auto stacks = *NativeStacks::Create();
  for (const blockers::Scene& scene : scenes) {
    const Sleeper sleeper(scene.run);
    // The second walk uses the cache.
    for (int i = 0; i < 2; ++i) {
      const Walks walks = sleeper.Walk(*stacks);
      CAPTURE(scene.name, i, Simplified(walks.signalled),
              Simplified(walks.sleeping.value_or("declined")));
      CHECK(absl::StrContains(Simplified(walks.signalled), scene.path));
      const bool may_decline = native::kHasLinkRegister
                                   ? scene.hides_caller_of_leaf
                                   : scene.may_be_ambiguous;
      CHECK((walks.are_equal || (may_decline && !walks.sleeping)));
    }
  }
}

TEST_CASE("a sleeping thread has the stack that a signal finds") {
  const auto [flags, scenes] =
      GENERATE(std::pair("-O0", &blockers::Unoptimized),
               std::pair("frame pointers", &blockers::WithFramePointers),
               std::pair("no frame pointers", &blockers::WithoutFramePointers),
               std::pair("stack probes", &blockers::WithStackProbes),
               std::pair("a wrapper", &blockers::ThroughWrapper));
  CAPTURE(flags);
  CheckScenes(scenes());
}

TEST_CASE(
    "a sandbox that kills on process_vm_readv and pipe2 is not provoked") {
  if (RanInOwnProcess()) return;
  const auto stacks = *NativeStacks::Create();
  const Sleeper sleeper(blockers::Unoptimized()[0].run);
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pipe2, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{std::size(rules), rules};
  // AddressSanitizer's leak check makes pipes, so one thread takes the filter.
  bool is_filtered = false;
  Walks walks;
  std::thread([&] {
    is_filtered = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
    walks = sleeper.Walk(*stacks);
  }).join();
  REQUIRE(is_filtered);
  CAPTURE(walks.signalled, walks.sleeping.value_or("declined"));
  CHECK(walks.are_equal);
}

void* AsEntry(int fd) { return reinterpret_cast<void*>(intptr_t{fd}); }

TEST_CASE("a thread that sleeps under generated code is walked") {
  enum Knowledge { kNone, kRegistered, kRows };
  const Knowledge knowledge = GENERATE(kNone, kRegistered, kRows);
  const bool has_frame_pointer = GENERATE(true, false);
  CAPTURE(knowledge, has_frame_pointer);
  const auto stacks = *NativeStacks::Create();
  const Generated leaf(Reads());
  const Generated outer(WithFramePointer());
  const Generated inner(has_frame_pointer ? WithFramePointer()
                                          : WithoutFramePointer());
  const std::vector<UnwindRow> rows = RowsWithFramePointer();
  if (knowledge != kNone) {
    for (const Generated* const code : {&outer, &inner}) {
      const bool has_rows =
          knowledge == kRows && (code == &outer || has_frame_pointer);
      REQUIRE(stacks
                  ->RegisterCode({code->start(), code->size(), 1,
                                  std::span(rows).first(has_rows ? 3 : 0)})
                  .ok());
    }
  }
  const Sleeper sleeper([&](int fd) {
    void* const chain[] = {outer.start(), inner.start(), leaf.start(),
                           AsEntry(fd)};
    CallChain(chain);
  });
  const Walks walks = sleeper.Walk(*stacks);
  CAPTURE(walks.signalled, walks.sleeping.value_or("declined"));
  CHECK(Simplified(walks.signalled)
            .starts_with(
                "[unknown code];[unknown code];[unknown code];CallChain;"));
  CHECK(walks.are_equal);
}

TEST_CASE("a stack that a signal cannot walk either keeps its leaf frames") {
  const auto stacks = *NativeStacks::Create();
  const Generated leaf(Reads());
  const Generated outer(WithComputedJump());
  const Sleeper sleeper([&](int fd) {
    void* const chain[] = {outer.start(), leaf.start(), AsEntry(fd)};
    CallChain(chain);
  });
  const Walks walks = sleeper.Walk(*stacks);
  CHECK(walks.sleeping == "[unknown code];[unknown code];");
  CHECK(walks.are_equal);
}

[[gnu::noipa]] void Descend(int levels, int fd) {
  char byte = 0;
  levels > 0 ? Descend(levels - 1, fd) : void(syscall(SYS_read, fd, &byte, 1));
}

TEST_CASE("a sleeping thread's deep stack is cut at the leaf end") {
  const auto stacks = *NativeStacks::Create();
  const Sleeper sleeper([](int fd) { Descend(5000, fd); });
  const auto thread = FindSleeping(sleeper.id());
  REQUIRE(thread);
  std::vector<Frame> frames(6000);
  const auto whole = stacks->WalkSleeping(*thread, frames);
  REQUIRE(whole);
  CHECK(whole->depth > 5002);
  CHECK_FALSE(whole->failed);

  constexpr int kWalks = 2000;
  std::optional<WalkResult> cut;
  const int64_t before = internal::ReadNanos(CLOCK_THREAD_CPUTIME_ID);
  for (int i = 0; i < kWalks; ++i)
    cut = stacks->WalkSleeping(*thread, {frames.data(), 30});
  const int64_t cpu_nanos_per_walk =
      (internal::ReadNanos(CLOCK_THREAD_CPUTIME_ID) - before) / kWalks;
  CAPTURE(cpu_nanos_per_walk);
  REQUIRE(cut);
  CHECK(cut->depth == 30);
  CHECK_FALSE(cut->failed);
  CHECK(Simplified(std::string(stacks->Resolve(frames[0]).method)) ==
        "syscall;");
}

using Enter = void (*)(void (*)());

// Starts threads that sleep briefly in a library and in generated code, and
// unmaps those and their stacks.
class Churn {
 public:
  Churn()
      : thread_([this] {
          for (int i = 0; !stopping_.load(); ++i)
            RunOne(i % 2 == 0 ? "libfirst.so" : "libsecond.so");
        }) {}
  ~Churn() {
    stopping_.store(true);
    thread_.join();
  }

  static inline std::atomic<pid_t> current{0};
  static inline std::atomic<int> exits{0};

 private:
  static void RunOne(const std::string& name) {
    constexpr size_t kBytes = 1 << 20;
    void* const library =
        dlopen(Runfile("tests/samplers/native/" + name).c_str(), RTLD_NOW);
    void* const stack = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, kBytes);
    pthread_t thread{};
    if (pthread_create(&thread, &attributes, Body, library) == 0) {
      pthread_join(thread, nullptr);
      ++exits;
    }
    pthread_attr_destroy(&attributes);
    munmap(stack, kBytes);
    dlclose(library);
  }

  static void* Body(void* library) {
    current.store(internal::CurrentThreadId());
    reinterpret_cast<Enter>(dlsym(library, "Enter"))([] {
      const Generated code(WithFramePointer());
      void* const chain[] = {code.start(), reinterpret_cast<void*>(&Nap)};
      CallChain(chain);
    });
    return nullptr;
  }

  static void Nap() {
    const timespec time{.tv_nsec = 100'000};
    void* const memory = alloca(100 + exits.load() % 100);
    asm volatile("" : : "r"(memory) : "memory");
    // A leaf function's caller cannot be found above alloca().
    native::kHasLinkRegister ? nanosleep(&time, nullptr)
                             : syscall(SYS_nanosleep, &time, nullptr);
  }

  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

TEST_CASE("a thread may exit and lose its stack and its code during a walk") {
  const auto stacks = *NativeStacks::Create();
  int found = 0;
  int whole = 0;
  int broken = 0;
  {
    const Churn churn;
    const auto start = std::chrono::steady_clock::now();
    const auto goes_on = [&] {
      const auto elapsed = std::chrono::steady_clock::now() - start;
      return elapsed < 3s || (elapsed < 60s && (found < 200 || whole == 0));
    };
    while (goes_on()) {
      auto thread = FindSleeping(Churn::current.load());
      if (!thread) continue;
      // A new one must find the library and read its tables.
      const auto walker = ++found % 2 == 0 ? stacks : *NativeStacks::Create();
      if (found % 3 == 0) usleep(found % 150);
      // The id of a live thread keeps the reads going after the exit.
      if (found % 4 < 2) thread->os_id = getpid();
      for (int i = 0; i < 30; ++i) {
        Frame frames[64];
        const auto result = walker->WalkSleeping(*thread, frames);
        ++(result && !result->failed ? whole : broken);
      }
    }
  }
  CAPTURE(found, whole, broken, Churn::exits.load());
  CHECK(whole > 0);
  CHECK(broken > 0);

  // Those walks have left nothing wrong in the cache.
  for (const auto& [name, function] :
       {std::pair("libfirst.so", "First"), {"libsecond.so", "Second"}}) {
    void* const library =
        dlopen(Runfile(std::string("tests/samplers/native/") + name).c_str(),
               RTLD_NOW);
    REQUIRE(library != nullptr);
    {
      const Sleeper sleeper([&](int fd) {
        static int handed_over = -1;
        handed_over = fd;
        reinterpret_cast<Enter>(dlsym(library, "Enter"))(
            [] { Descend(0, handed_over); });
      });
      const Walks walks = sleeper.Walk(*stacks);
      CAPTURE(walks.signalled);
      CHECK(absl::StrContains(walks.signalled, std::string(function) + ";"));
      CHECK_FALSE(absl::StrContains(walks.signalled, ";["));
      CHECK(walks.are_equal);
    }
    dlclose(library);
  }
}

}  // namespace
}  // namespace jfrw::test
