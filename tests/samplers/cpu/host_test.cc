// The sampler in a process that has signals, stacks and limits of its own.

#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <algorithm>
#include <barrier>
#include <csignal>
#include <latch>
#include <map>
#include <mutex>

#include "base/thread.h"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "samplers/native/native_stacks.h"
#include "tests/samplers/cpu/own_process.h"
#include "tests/samplers/cpu/sampling.h"
#include "tests/support/readers.h"
#include "tests/support/usage.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;
using namespace std::chrono_literals;

// Samples and lost samples, by the thread's name.
struct Tally {
  explicit Tally(const std::string& path)
      : recording(ReadWith(Reader::kJdk25, path)) {
    for (const ReadEvent& event : recording.events) {
      if (event.type == "jdk.ExecutionSample") {
        ++samples[event.thread.value_or(ReadThread{}).os_name];
        ++total;
      } else if (event.type == "jdk.CPUTimeSamplesLost") {
        const int64_t count = event.Int("lostSamples");
        lost[event.thread.value_or(ReadThread{}).os_name] += count;
        total += count;
      }
    }
  }

  Recording recording;
  std::map<std::string, int64_t> samples;
  std::map<std::string, int64_t> lost;
  int64_t total = 0;
};

// Read `lines` once the sampler has stopped.
struct Warnings {
  RecorderOptions Options() {
    return {.log = [this](LogLevel level, std::string_view text) {
      const std::lock_guard lock(mutex);
      if (level != LogLevel::kInfo) lines.emplace_back(text);
    }};
  }

  std::mutex mutex;
  std::vector<std::string> lines;
};

double ProcessCpuMillis() {
  return static_cast<double>(internal::ReadNanos(CLOCK_PROCESS_CPUTIME_ID)) /
         1e6;
}

void BurnAs(const char* name, CpuSampler& sampler,
            std::chrono::nanoseconds time) {
  NamedThread(name, [&] {
    sampler.AddCurrentThread();
    Burn(time);
    sampler.RemoveCurrentThread();
  }).join();
}

// Spoils errno, and counts its walks of one thread.
class ErrnoWalker : public OneFrameWalker {
 public:
  WalkResult Walk(const ucontext_t& context,
                  std::span<Frame> frames) noexcept override {
    errno = ENOTTY;
    if (internal::CurrentThreadId() == watched) ++walks;
    return OneFrameWalker::Walk(context, frames);
  }

  std::atomic<pid_t> watched = 0;
  std::atomic<int> walks = 0;
};

TEST_CASE("a thread's waits and errno are left alone") {
  TestRecorder recorder;
  const auto walker = std::make_shared<ErrnoWalker>();
  const int signal = SIGRTMAX - 4;
  const auto sampler =
      StartSampler(recorder, {.walker = walker, .signal = signal});
  walker->watched = internal::CurrentThreadId();
  for (int round = 0; round < 5; ++round) {
    errno = EDOM;
    for (const int before = walker->walks; walker->walks == before;) Burn(1ms);
    const int kept = errno;
    CHECK(kept == EDOM);
    // Only a tick that meets the call's own few microseconds can interrupt it.
    const std::jthread busy([] { Burn(30ms); });
    int interruptions = 0;
    while (poll(nullptr, 0, 30) != 0) ++interruptions;
    const timespec pause{0, 30'000'000};
    while (nanosleep(&pause, nullptr) != 0) ++interruptions;
    CHECK(interruptions <= 1);
  }

  int ends[2];
  REQUIRE(pipe(ends) == 0);
  const std::jthread writer([&, reader = pthread_self()] {
    for (int i = 0; i < 20; ++i) {
      std::this_thread::sleep_for(2ms);
      pthread_kill(reader, signal);
    }
    close(ends[1]);
  });
  char byte = 0;
  CHECK(read(ends[0], &byte, 1) == 0);
  close(ends[0]);
}

// A profiler of the classic kind, on SIGPROF.
std::atomic<int> own_signals = 0;
std::atomic<int> timer_signals = 0;
void StartOtherProfiler() {
  struct sigaction action{};
  action.sa_sigaction = [](int, siginfo_t* info, void*) {
    ++(info->si_code == SI_TIMER ? timer_signals : own_signals);
  };
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  REQUIRE(sigaction(SIGPROF, &action, nullptr) == 0);
  const itimerval period{{0, 10'000}, {0, 10'000}};
  REQUIRE(setitimer(ITIMER_PROF, &period, nullptr) == 0);
}

// Its timer counts whole ticks, which on a busy machine are not CPU time, so
// this asks only that its signals keep coming.
void CheckBothProfile(CpuSampler& sampler) {
  const double start = ProcessCpuMillis();
  for (int i = 0; i < 1000 && (i < 40 || own_signals < 20); ++i) Burn(10ms);
  sampler.Stop();
  CHECK(own_signals >= 20);
  CHECK(timer_signals == 0);
  CHECK_THAT(10 * sampler.statistics().samples,
             WithinRel(ProcessCpuMillis() - start, 0.25));
  const itimerval never{};
  setitimer(ITIMER_PROF, &never, nullptr);
}

TEST_CASE("an earlier profiler on our signal keeps its samples") {
  if (RanInOwnProcess()) return;
  const TestRecorder recorder;
  StartOtherProfiler();
  // Threads that claim a signal at once all get it.
  std::barrier together(8);
  std::atomic<int> admitted = 0;
  std::vector<std::jthread> claimants(8);
  for (std::jthread& claimant : claimants) {
    claimant = std::jthread([&] {
      together.arrive_and_wait();
      admitted += CpuSampler::Check({.signal = SIGPROF}).ok() ? 1 : 0;
    });
  }
  claimants.clear();
  CHECK(admitted == 8);
  CheckBothProfile(*StartSampler(recorder, {.signal = SIGPROF}));
}

TEST_CASE("a later profiler keeps its samples") {
  if (RanInOwnProcess()) return;
  const TestRecorder recorder;
  const auto sampler = StartSampler(recorder);
  StartOtherProfiler();
  CheckBothProfile(*sampler);
}

TEST_CASE("a handler that takes our signal is reported") {
  if (RanInOwnProcess()) return;
  Warnings warnings;
  const TestRecorder recorder(warnings.Options());
  const auto sampler = StartSampler(recorder, {.signal = SIGPROF});
  REQUIRE(std::signal(SIGPROF, [](int) {}) != SIG_ERR);
  Burn(300ms);
  sampler->Stop();
  CHECK(sampler->statistics().lost_samples >= 27);
  REQUIRE(warnings.lines.size() == 1);
  CHECK_THAT(warnings.lines[0], ContainsSubstring("has taken signal 27"));
}

TEST_CASE("time with signals masked is lost and does not hold up a stop") {
  TestRecorder recorder;
  const auto sampler = StartSampler(recorder);
  std::latch burnt(3);
  std::latch stopped(1);
  const auto masked = [&](const char* name, auto time, bool until_stop) {
    return NamedThread(name, [&, time, until_stop] {
      sigset_t all;
      sigset_t before;
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, &before);
      sampler->AddCurrentThread();
      Burn(time);
      if (!until_stop) pthread_sigmask(SIG_SETMASK, &before, nullptr);
      burnt.count_down();
      stopped.wait();
      pthread_sigmask(SIG_SETMASK, &before, nullptr);
    });
  };
  {
    const std::jthread threads[] = {masked("long", 2s, false),
                                    masked("brief", 100ms, false),
                                    masked("still", 300ms, true)};
    burnt.wait();
    sampler->Stop();
    stopped.count_down();
  }
  Tally tally(recorder.Finish());
  for (const auto& [name, intervals] :
       {std::pair("long", 200), {"brief", 10}, {"still", 30}}) {
    CAPTURE(name);
    CHECK_THAT(tally.lost[name], WithinAbs(intervals, 3));
    // A tick may meet the microseconds before or after the mask.
    CHECK(tally.samples[name] <= 1);
  }
}

// AddressSanitizer's frames are several times the size.
#ifndef __SANITIZE_ADDRESS__

// A painted stack above a guard page.
class Stack {
 public:
  explicit Stack(size_t size)
      : size_(size),
        guard_(static_cast<char*>(mmap(nullptr, kPage + size,
                                       PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    mprotect(guard_, kPage, PROT_NONE);
    std::fill_n(guard_ + kPage, size, 'p');
  }
  ~Stack() { munmap(guard_, kPage + size_); }

  stack_t get() const { return {.ss_sp = guard_ + kPage, .ss_size = size_}; }
  size_t Used() const {
    const std::string_view bytes(guard_ + kPage, size_);
    return size_ - std::min(bytes.find_first_not_of('p'), size_);
  }

 private:
  static constexpr size_t kPage = 64 << 10;  // The largest.
  size_t size_;
  char* guard_;
};

TEST_CASE("the handler fits on small stacks") {
  if (RanInOwnProcess()) return;
  const auto stacks = Must(NativeStacks::Create());
  const TestRecorder recorder({.resolver = stacks});
  const auto sampler = StartSampler(recorder, {.walker = stacks});
  static CpuSampler* active = nullptr;
  active = sampler.get();
  static constexpr auto kWork = [] { Burn(200ms); };

  // What the kernel itself needs for a signal depends on the processor.
  const auto use_of_alternate_stack = [](auto body) {
    const Stack stack(64 << 10);
    const stack_t ours = stack.get();
    const stack_t none{.ss_flags = SS_DISABLE};
    REQUIRE(sigaltstack(&ours, nullptr) == 0);
    body();
    REQUIRE(sigaltstack(&none, nullptr) == 0);
    return stack.Used();
  };
  struct sigaction empty{};
  empty.sa_handler = [](int) {};
  empty.sa_flags = SA_ONSTACK;
  sigfillset(&empty.sa_mask);
  REQUIRE(sigaction(SIGUSR1, &empty, nullptr) == 0);
  const size_t with_us = use_of_alternate_stack(kWork);
  CHECK(sampler->statistics().samples >= 10);
  CHECK(sampler->statistics().failed_samples == 0);

  uint64_t before = sampler->statistics().samples;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  REQUIRE(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
  pthread_t thread{};
  const auto run = [](void*) -> void* {
    active->AddCurrentThread();
    kWork();
    active->RemoveCurrentThread();
    return nullptr;
  };
  REQUIRE(pthread_create(&thread, &attributes, run, nullptr) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  CHECK(sampler->statistics().samples >= before + 10);

  before = sampler->statistics().samples;
  constexpr size_t kKernelsLeast = sizeof(ucontext_t) > 2048 ? 5120 : 2048;
  const Stack fiber_stack(kKernelsLeast + (6 << 10));
  ucontext_t home{};
  ucontext_t fiber{};
  getcontext(&fiber);
  fiber.uc_stack = fiber_stack.get();
  fiber.uc_link = &home;
  makecontext(&fiber, +kWork, 0);
  REQUIRE(swapcontext(&home, &fiber) == 0);
  CHECK(sampler->statistics().samples >= before + 10);

  sampler->Stop();
  const size_t kernel =
      use_of_alternate_stack([] { pthread_kill(pthread_self(), SIGUSR1); });
  CAPTURE(kernel, with_us);
  CHECK(with_us > kernel);
  CHECK(with_us - kernel <= 3072);  // As docs/host.md promises.
}

#endif

int ExitStatusOf(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST_CASE("a forked child can call the sampler and leaves the file alone") {
  if (RanInOwnProcess()) return;
  TestRecorder recorder;
  auto sampler = StartSampler(recorder);
  {
    // Keeps the sampler's lock busy.
    const std::jthread churn([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        sampler->AddCurrentThread();
        sampler->RemoveCurrentThread();
      }
    });
    for (int i = 0; i < 20; ++i) {
      const pid_t child = fork();
      if (child == 0) {
        pthread_setname_np(pthread_self(), "child");
        sampler->AddCurrentThread();
        sampler->NameThread({.name = "child", .os_id = getpid()});
        Burn(15ms);
        sampler->RemoveCurrentThread();
        sampler.reset();
        _exit(recorder->Stop().ok() ? 1 : 0);
      }
      CHECK(ExitStatusOf(child) == 0);
    }
  }
  BurnAs("parent", *sampler, 200ms);
  sampler->Stop();
  Tally tally(recorder.Finish());
  CHECK(tally.samples["child"] + tally.lost["child"] == 0);
  CHECK_THAT(tally.samples["parent"] + tally.lost["parent"], WithinAbs(20, 3));
}

TEST_CASE("exec from a busy thread inherits no signal and no descriptor") {
  if (RanInOwnProcess()) return;
  const TempDir folder;
  const std::string path = folder.Path("before-exec.jfr");
  for (const bool pending : {false, true, false, true}) {
    const pid_t child = fork();
    if (child == 0) {
      const auto recorder = Recorder::Start({.output = FileOutput{path}});
      if (!recorder.ok()) _exit(2);
      const auto sampler = CpuSampler::Start(
          **recorder,
          {.walker = std::make_shared<OneFrameWalker>(), .interval = 4ms});
      if (!sampler.ok()) _exit(3);
      std::thread([&] {
        (*sampler)->AddCurrentThread();
        while ((*sampler)->statistics().samples < 3) Burn(1ms);
        sigset_t all;
        sigfillset(&all);
        if (pending) pthread_sigmask(SIG_BLOCK, &all, nullptr);
        Burn(20ms);
        execl("/bin/sh", "sh", "-c",
              "! grep -E '^(Sig|Shd)Pnd:.*[1-9a-f]' /proc/$$/status && "
              "! grep . /proc/$$/timers && "
              "! ls -l /proc/$$/fd | grep -e before-exec -e eventfd",
              nullptr);
        _exit(4);
      }).join();
    }
    CHECK(ExitStatusOf(child) == 0);
  }
}

TEST_CASE("threads beyond the limit on timers are counted and warned of once") {
  if (RanInOwnProcess()) return;
  const bool room_later = GENERATE(false, true);
  CAPTURE(room_later);
  Warnings warnings;
  std::atomic<CpuSampler*> running = nullptr;
  // A log may call back into the sampler.
  TestRecorder recorder({.log = [&, log = warnings.Options().log](
                                    LogLevel level, std::string_view text) {
    if (CpuSampler* const sampler = running) sampler->AddCurrentThread();
    log(level, text);
  }});
  rlimit before{};
  REQUIRE(getrlimit(RLIMIT_SIGPENDING, &before) == 0);
  // The user's other processes count too, so we may get fewer.
  const rlimit low{20, before.rlim_max};
  REQUIRE(setrlimit(RLIMIT_SIGPENDING, &low) == 0);
  const auto sampler = StartSampler(recorder);
  running = sampler.get();
  const double start = ProcessCpuMillis();
  std::latch added(100);
  std::latch burnt(100);
  std::latch may_leave(1);
  std::vector<std::jthread> threads(100);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      sampler->AddCurrentThread();
      added.arrive_and_wait();
      Burn(10ms);
      burnt.count_down();
      may_leave.wait();
      sampler->RemoveCurrentThread();
    });
  }
  burnt.wait();
  if (room_later) {
    CHECK(setrlimit(RLIMIT_SIGPENDING, &before) == 0);
    CHECK(Eventually([] { return TimerCount(getpid()) > 100; }));
  }
  may_leave.count_down();
  threads.clear();
  sampler->Stop();
  running = nullptr;
  const double cpu = ProcessCpuMillis() - start;
  REQUIRE(setrlimit(RLIMIT_SIGPENDING, &before) == 0);

  const Tally tally(recorder.Finish());
  REQUIRE(warnings.lines.size() == 1);
  CHECK_THAT(warnings.lines[0], ContainsSubstring("RLIMIT_SIGPENDING"));
  const auto counts = tally.recording.OfType("jfrw.UnsampledThreads");
  REQUIRE(!counts.empty());
  const int64_t refused = counts.back().Int("count");
  CHECK(refused >= 80);
  CHECK(refused <= 105);  // With this thread and jfrw's own.
  CHECK_THAT(10 * tally.total, WithinRel(cpu, 0.2));
}

TEST_CASE("short threads leak no timer and each keeps its own name") {
  Warnings warnings;
  RecorderOptions options = warnings.Options();
  options.memory_limit = kMinMemoryLimit;  // Too little for 35,000 timers.
  TestRecorder recorder(options);
  const auto sampler = StartSampler(recorder);
#ifdef __SANITIZE_ADDRESS__
  constexpr int kThreads = 5'000;
#else
  constexpr int kThreads = 70'000;  // Linux has 32,768 ids by default.
#endif
  int most_timers = 0;
  std::map<std::string, int64_t> ids;
  constexpr int kBatch = 20;
  for (int batch = 0; batch < kThreads / kBatch; ++batch) {
    std::array<std::pair<std::string, int64_t>, kBatch> seen;
    std::array<std::jthread, kBatch> threads;
    for (int i = 0; i < kBatch; ++i) {
      threads[i] = std::jthread([&, i] {
        const pid_t id = internal::CurrentThreadId();
        // Chosen by id, so that a reused id is sampled under both names.
        if (id % 4096 != 1000) {
          sampler->AddCurrentThread();
        } else {
          seen[i] = {"thread " + std::to_string(batch * kBatch + i), id};
          sampler->NameThread({.name = seen[i].first, .os_id = id});
          Burn(40ms);
        }
        if (i % 2 == 0) sampler->RemoveCurrentThread();
      });
    }
    for (int i = 0; i < kBatch; ++i) {
      threads[i].join();
      if (seen[i].second != 0) ids.insert(seen[i]);
    }
    if (batch % 50 == 0)
      most_timers = std::max(most_timers, TimerCount(getpid()));
  }
  CHECK(most_timers < 100);
  NamedThread("old name", [&] {
    sampler->AddCurrentThread();
    Burn(200ms);
    pthread_setname_np(pthread_self(), "new name");
    Burn(200ms);
  }).join();
  sampler->Stop();
  CHECK(TimerCount(getpid()) == 0);

  Tally tally(recorder.Finish());
  CHECK(warnings.lines.empty());
  CHECK(tally.samples["old name"] >= 10);
  CHECK(tally.samples["new name"] >= 10);
  size_t sampled = 0;
  for (const auto& [name, id] : ids) {
    sampled += tally.samples[name] > 0 ? 1 : 0;
    CHECK(tally.samples[name] <= 6);
  }
  CHECK(2 * sampled + 1 >= ids.size());
  for (const ReadEvent& event : tally.recording.OfType("jdk.ExecutionSample")) {
    const ReadThread thread = event.thread.value_or(ReadThread{});
    if (ids.contains(thread.os_name))
      CHECK(thread.os_id == ids[thread.os_name]);
  }
}

TEST_CASE("a thread that nobody announces is found and its CPU adds up") {
  TestRecorder recorder;
  const auto sampler = StartSampler(recorder);
  const double start = ProcessCpuMillis();
  NamedThread("stranger", [] { Burn(1s); }).join();
  // Most of these end before they are found.
  for (int i = 0; i < 250; ++i) std::thread([] { Burn(2ms); }).join();
  sampler->Stop();
  const double cpu = ProcessCpuMillis() - start;
  Tally tally(recorder.Finish());
  CHECK(tally.samples["stranger"] >= 30);
  CHECK(tally.lost["threads without a timer"] > 0);
  CHECK(10 * tally.total < 1.1 * cpu);
  // Each thread that was found, and left unannounced, adds to the doubt.
  CHECK(10 * tally.total > 0.75 * cpu);
}

TEST_CASE("an interval below the kernel's tick is warned of once") {
  const auto interval = GENERATE(100us, 20'000us);
  Warnings warnings;
  const TestRecorder recorder(warnings.Options());
  const auto sampler = StartSampler(recorder, {.interval = interval});
  BurnAs("burner", *sampler, 50ms);
  sampler->Stop();
  REQUIRE(warnings.lines.size() == (interval < 1ms ? 1 : 0));
  for (const std::string& line : warnings.lines) {
    CHECK_THAT(line, ContainsSubstring("checks CPU timers only every"));
  }
}

TEST_CASE("a thread that is being cancelled can still leave") {
  const TestRecorder recorder;
  const auto sampler = StartSampler(recorder);
  bool left = false;
  std::thread([&] {
    sampler->AddCurrentThread();
    Burn(30ms);  // Enough for a report of its load, which reads a file.
    pthread_cancel(pthread_self());
    sampler->RemoveCurrentThread();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    left = true;
  }).join();
  CHECK(left);
}

}  // namespace
}  // namespace jfrw::test
