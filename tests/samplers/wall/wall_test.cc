#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <latch>
#include <optional>
#include <thread>
#include <vector>

#include "base/descriptor_thread.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "jfrw/jfrw.h"
#include "samplers/native/native_stacks.h"
#include "samplers/wall/task_files.h"
#include "samplers/wall/wall_sampler.h"
#include "tests/samplers/cpu/sampling.h"
#include "tests/samplers/wall/wall_time.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kInterval = 5ms;

double IntervalsSince(steady_clock::time_point start) {
  return (steady_clock::now() - start) /
         std::chrono::duration<double>(kInterval);
}

// An overloaded machine delays a tick by the slack, at each end.
auto Near(double intervals, double slack = 25) {
  return WithinAbs(intervals, 0.05 * intervals + slack);
}

// Native stacks, taken only in a signal handler as a runtime's walker does.
class HandlerOnly : public StackWalker {
 public:
  explicit HandlerOnly(std::shared_ptr<StackWalker> walker)
      : walker_(std::move(walker)) {}
  WalkResult Walk(const ucontext_t& context,
                  std::span<Frame> frames) noexcept override {
    return walker_->Walk(context, frames);
  }

 private:
  const std::shared_ptr<StackWalker> walker_;
};

struct Sampling {
  explicit Sampling(RecorderOptions options = {})
      : recorder([&] {
          options.resolver = stacks;
          return options;
        }()) {}

  void Start(bool handler_only = false) {
    std::shared_ptr<StackWalker> walker = stacks;
    if (handler_only) walker = std::make_shared<HandlerOnly>(stacks);
    sampler = Must(WallSampler::Start(
        *recorder, {.walker = walker, .interval = kInterval}));
  }
  Recording Finish() { return ReadWith(Reader::kJdk25, recorder.Finish()); }

  std::shared_ptr<NativeStacks> stacks = Must(NativeStacks::Create());
  TestRecorder recorder;
  std::unique_ptr<WallSampler> sampler;
};

// Threads wait at it in poll(), which a signal interrupts.
class Gate {
 public:
  ~Gate() { close(fd_); }
  void Open() const { eventfd_write(fd_, 1); }
  [[gnu::always_inline]] void Wait() {
    for (pollfd ready{fd_, POLLIN}; poll(&ready, 1, -1) != 1;) ++interruptions_;
  }
  int interruptions() const { return interruptions_; }

 private:
  const int fd_ = eventfd(0, 0);
  std::atomic<int> interruptions_{0};
};

extern "C" [[gnu::noipa]] void WaitAtGate(Gate& gate) { gate.Wait(); }

// These differ only in their names, so they sleep at the same depth.
[[gnu::always_inline]] inline double Sleep(std::chrono::milliseconds time) {
  const auto start = steady_clock::now();
  std::this_thread::sleep_until(start + time);
  return IntervalsSince(start);
}
extern "C" [[gnu::noipa]] double SleepHere(std::chrono::milliseconds time) {
  return Sleep(time);
}
extern "C" [[gnu::noipa]] double SleepThere(std::chrono::milliseconds time) {
  return Sleep(time);
}
extern "C" [[gnu::noipa]] double Compute(std::chrono::milliseconds time) {
  const auto start = steady_clock::now();
  while (steady_clock::now() < start + time) asm volatile("");
  return IntervalsSince(start);
}

TEST_CASE("a thread's samples add up to its life, by place and by state") {
  const bool handler_only = GENERATE(false, true);
  CAPTURE(handler_only);
  Sampling sampling;
  sampling.Start(handler_only);
  double here = 0;
  double there = 0;
  double computing = 0;
  NamedThread("worker", [&] {
    sampling.sampler->AddCurrentThread();
    for (int i = 0; i < 6; ++i) {
      here += SleepHere(100ms);
      there += SleepThere(200ms);
      computing += Compute(100ms);
    }
    sampling.sampler->RemoveCurrentThread();
  }).join();
  const Recording recording = sampling.Finish();
  CHECK_THAT(WallSamplesOf(recording, "worker"),
             Near(here + there + computing, 0));
  CHECK_THAT(WallSamplesOf(recording, "worker", In("SleepHere")), Near(here));
  CHECK_THAT(WallSamplesOf(recording, "worker", In("SleepThere")), Near(there));
  CHECK_THAT(WallSamplesOf(recording, "worker", In("Compute")),
             Near(computing));
  CHECK_THAT(WallSamplesOf(recording, "worker", IsWaiting), Near(here + there));
}

TEST_CASE("threads that sleep throughout are counted and left alone") {
  constexpr int kThreads = 300;
  const bool handler_only = GENERATE(false, true);
  CAPTURE(handler_only);
  Gate gate;
  std::latch started(kThreads);
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = NamedThread("idle", [&] {
      started.count_down();
      WaitAtGate(gate);
    });
  }
  started.wait();
  std::this_thread::sleep_for(200ms);
  Sampling sampling;
  const auto start = steady_clock::now();
  sampling.Start(handler_only);
  std::this_thread::sleep_for(1s);
  const TempDir dir;
  const double before_dump = IntervalsSince(start);
  Must(sampling.recorder->Dump(dir.Path("dump.jfr")));
  const double after_dump = IntervalsSince(start);
  std::this_thread::sleep_for(1s);
  const double life = IntervalsSince(start);
  sampling.sampler->Stop();
  gate.Open();

  const Recording recording = ReadEverywhere(sampling.recorder.Finish());
  CHECK_THAT(WallSamplesOf(recording, "idle", In("WaitAtGate")) / kThreads,
             Near(life));
  // A thread that a signal has woken does run, until it is back in poll().
  CHECK(WallSamplesOf(recording, "idle", IsWaiting) >=
        (handler_only ? 0.99 : 1) * WallSamplesOf(recording, "idle"));
  const double dumped =
      WallSamplesOf(ReadWith(Reader::kJdk25, dir.Path("dump.jfr")), "idle") /
      kThreads;
  CHECK(dumped > 0.5 * before_dump);
  CHECK(dumped <= after_dump + 1);
  CHECK(gate.interruptions() <= (handler_only ? kThreads * life / 10 : 0));

  double converted = 0;
  for (const auto& [stack, count] :
       ConvertToCollapsed(sampling.recorder.path(), {"--wall"})) {
    if (stack.find("WaitAtGate") != std::string::npos)
      converted += static_cast<double>(count);
  }
  CHECK(converted == WallSamplesOf(recording, "idle", In("WaitAtGate")));
}

TEST_CASE("a thread's files are read afresh, with few descriptors too") {
  using State = internal::TaskFiles::Activity::State;
  rlimit limit{};
  REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  const rlimit lowered{GENERATE(8U, 24U, 256U), limit.rlim_max};
  const auto reader = Must(internal::DescriptorThread::Start("reader"));
  std::vector<std::atomic<pid_t>> ids(40);
  std::atomic<bool> is_awake = false;
  std::vector<std::jthread> threads;
  threads.reserve(ids.size());
  for (std::atomic<pid_t>& id : ids) {
    threads.emplace_back([&] {
      id = internal::CurrentThreadId();
      is_awake.wait(false);
    });
  }
  const auto [all_slept_and_a_file_opened,
              none_sleeps_after_exit] = reader->Run([&] {
    setrlimit(RLIMIT_NOFILE, &lowered);
    const internal::TaskFiles files;
    const auto count_asleep = [&] {
      return std::ranges::count_if(ids, [&](pid_t id) {
        const auto activity = files.ActivityOf(id);
        return activity.state == State::kSleeping && activity.place;
      });
    };
    const auto await_count = [&](ptrdiff_t wanted) {
      for (int i = 0; i < 1000; ++i) {
        if (count_asleep() == wanted) return true;
        std::this_thread::sleep_for(10ms);
      }
      return false;
    };
    const bool before = await_count(40) &&
                        internal::Descriptor::Open("/dev/null", O_RDONLY).ok();
    is_awake = true;
    is_awake.notify_all();
    threads.clear();
    return std::pair(before, await_count(0));
  });
  REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
  CHECK(all_slept_and_a_file_opened);
  CHECK(none_sleeps_after_exit);
}

TEST_CASE("a thread that is found late is counted from its start") {
  constexpr int kThreads = 8;
  Sampling sampling;
  sampling.Start();
  double life = 0;
  for (int i = 0; i < kThreads; ++i) {
    const auto start = steady_clock::now();
    NamedThread("quiet", [&] {
      SleepHere(300ms);
      life += IntervalsSince(start);
    }).join();
    std::this_thread::sleep_for(120ms);
  }
  CHECK_THAT(WallSamplesOf(sampling.Finish(), "quiet"), Near(life, 10));
}

TEST_CASE("threads much briefer than the interval add up together") {
  Sampling sampling;
  sampling.Start();
  double least = 0;
  const auto start = steady_clock::now();
  while (least < 400) {
    NamedThread("brief", [&] {
      sampling.sampler->AddCurrentThread();
      least += SleepHere(1ms);
      sampling.sampler->RemoveCurrentThread();
    }).join();
  }
  const double most = IntervalsSince(start);
  const double samples = WallSamplesOf(sampling.Finish(), "brief");
  CHECK(samples > 0.75 * least);
  CHECK(samples < 1.05 * most);
}

// While one exists, Linux refuses us /proc/self/task/TID/syscall. Under root,
// that holds for the threads that this one starts.
struct NotDumpable {
  NotDumpable() {
    prctl(PR_SET_DUMPABLE, 0);
    setfsuid(65534);
  }
  ~NotDumpable() {
    setfsuid(geteuid());
    prctl(PR_SET_DUMPABLE, 1);
  }
};

TEST_CASE("a thread that blocks the signal or waits for any is counted") {
  const bool is_dumpable = GENERATE(true, false);
  CAPTURE(is_dumpable);
  Sampling sampling;
  std::optional<NotDumpable> restriction;
  if (!is_dumpable) restriction.emplace();
  sampling.Start(/*handler_only=*/is_dumpable);
  double waiting = 0;
  double computing = 0;
  int taken = 0;
  NamedThread("masked", [&] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    const auto start = steady_clock::now();
    const timespec time{0, 600'000'000};
    taken = sigtimedwait(&all, nullptr, &time);
    waiting = IntervalsSince(start) + SleepHere(300ms);
    computing = Compute(400ms);
    sampling.sampler->RemoveCurrentThread();
  }).join();
  restriction.reset();
  CHECK(taken == -1);
  const Recording recording = sampling.Finish();
  CHECK_THAT(WallSamplesOf(recording, "masked", IsWaiting), Near(waiting));
  CHECK_THAT(WallSamplesOf(recording, "masked"), Near(waiting + computing));
}

TEST_CASE("a sleeper whose walker finds nothing is not signalled for ever") {
  struct NoFrames : StackWalker {
    WalkResult Walk(const ucontext_t& /*context*/,
                    std::span<Frame> /*frames*/) noexcept override {
      return {};
    }
  };
  const TestRecorder recorder;
  Gate gate;
  const auto sampler = Must(WallSampler::Start(
      *recorder,
      {.walker = std::make_shared<NoFrames>(), .interval = kInterval}));
  const std::jthread thread([&] { gate.Wait(); });
  std::this_thread::sleep_for(2s);
  gate.Open();
  CHECK(gate.interruptions() > 0);
  CHECK(gate.interruptions() < 20);
}

TEST_CASE("a thread that has taken our signal away gets the next") {
  Sampling sampling;
  sampling.Start();
  double computing = 0;
  NamedThread("taker", [&] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    for (const timespec now{}; sigtimedwait(&all, nullptr, &now) < 0;)
      Compute(10ms);
    pthread_sigmask(SIG_UNBLOCK, &all, nullptr);
    Burn(30ms);
    computing = Compute(500ms);
  }).join();
  CHECK(WallSamplesOf(sampling.Finish(), "taker", In("Compute")) >
        0.7 * computing);
}

TEST_CASE("a wait has its span and its green thread") {
  const bool is_green = GENERATE(false, true);
  CAPTURE(is_green);
  Sampling sampling({.trace_context = true});
  sampling.Start();
  double times[3] = {};
  NamedThread("worker", [&] {
    const Thread green{.name = "green", .id = 7, .is_virtual = true};
    if (is_green) SetCurrentThread(&green);
    sampling.sampler->AddCurrentThread();
    for (int i = 0; i < 12; ++i) {
      if (i % 3 != 0) SetTraceContext(1, 2, i % 3, "request");
      times[i % 3] += SleepHere(150ms);
      ClearTraceContext();
    }
    sampling.sampler->RemoveCurrentThread();
    SetCurrentThread(nullptr);
  }).join();
  const Recording recording = ReadEverywhere(sampling.recorder.Finish());
  for (int span = 0; span < 3; ++span) {
    const auto is_in_span = [&](const ReadEvent& event) {
      return event.Int("spanId") == span &&
             (span == 0 || event.Text("spanNameText") == "request");
    };
    CHECK_THAT(
        WallSamplesOf(recording, is_green ? "green" : "worker", is_in_span),
        Near(times[span]));
  }
}

TEST_CASE("threads past the memory limit are reported as lost") {
  constexpr int kThreads = 3000;
  Gate gate;
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads)
    thread = NamedThread("idle", [&] { gate.Wait(); });
  std::string log;
  Sampling sampling(
      {.memory_limit = kMinMemoryLimit,
       .log = [&](LogLevel, std::string_view line) { log += line; }});
  const auto start = steady_clock::now();
  sampling.Start();
  std::this_thread::sleep_for(2s);
  // Each pass ends by adding to the loss, and the first few may be very slow.
  for (int pass = 0; pass < 5; ++pass) {
    const auto lost = [&] {
      return sampling.sampler->statistics().lost_samples;
    };
    CHECK(Eventually([&, before = lost()] { return lost() > before; }));
  }
  const double life = IntervalsSince(start);
  sampling.sampler->Stop();
  gate.Open();
  const Recording recording = sampling.Finish();
  const WallSamplerStatistics counts = sampling.sampler->statistics();
  CHECK(counts.lost_samples > 0);
  CHECK(recording.Count("jfrw.EventsLost") > 0);
  CHECK_THAT(log, ContainsSubstring("raise memlimit"));
  const auto all = static_cast<double>(
      counts.waiting_samples + counts.running_samples + counts.lost_samples);
  CHECK_THAT(all / kThreads, Near(life, 40));
}

TEST_CASE("C gets wall-clock samples with a context that can move") {
  const TempDir dir;
  const std::string path = dir.Path("c.jfr");
  const jfrw_options options{
      .size = sizeof options, .path = path.c_str(), .trace_context = 1};
  jfrw_recorder* recorder = nullptr;
  REQUIRE(jfrw_start(&options, &recorder, nullptr) == JFRW_OK);
  jfrw_wall_options wall{.size = sizeof wall, .interval_nanos = 1};
  jfrw_wall_sampler* sampler = nullptr;
  jfrw_error error;
  REQUIRE(jfrw_wall_start(recorder, &wall, &sampler, &error) ==
          JFRW_INVALID_ARGUMENT);
  CHECK_THAT(error.message, ContainsSubstring("from 100 us"));
  wall.interval_nanos = std::chrono::nanoseconds(kInterval).count();
  REQUIRE(jfrw_wall_start(recorder, &wall, &sampler, &error) == JFRW_OK);
  jfrw_wall_sampler* second = nullptr;
  CHECK(jfrw_wall_start(recorder, &wall, &second, &error) != JFRW_OK);

  jfrw_context saved;
  jfrw_context_set(1, 2, 3, "GET /");
  jfrw_context_save(&saved);
  jfrw_context_clear();
  double life = 0;
  NamedThread("carrier", [&] {
    jfrw_wall_add_current_thread(sampler);
    jfrw_context_restore(&saved);
    life = SleepHere(500ms);
    jfrw_wall_remove_current_thread(sampler);
  }).join();
  jfrw_free(recorder);
  jfrw_wall_statistics counts{.size = sizeof counts};
  REQUIRE(jfrw_wall_get_statistics(sampler, &counts) == JFRW_OK);
  jfrw_wall_free(sampler);
  CHECK(static_cast<double>(counts.waiting_samples) > life);
  CHECK_THAT(WallSamplesOf(ReadWith(Reader::kJdk25, path), "carrier",
                           [](const ReadEvent& event) {
                             return event.Int("traceIdLo") == 2 &&
                                    In("SleepHere")(event);
                           }),
             Near(life));
}

}  // namespace
}  // namespace jfrw::test
