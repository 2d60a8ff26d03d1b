// What wall-clock sampling costs beside async-profiler's, and what it costs to
// set a trace context.

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "clocks/posix_clock.h"
#include "jfrw/jfrw.h"
#include "recorder/trace_context.h"
#include "tests/bench/bench.h"
#include "tests/bench/comparison.h"
#include "tests/bench/workloads.h"
#include "tests/support/readers.h"
#include "tests/support/usage.h"
#include "tests/workloads/java.h"

namespace jfrw::bench {
namespace {

constexpr int kSeconds = 10;
constexpr int kSamplesPerSecond = 20;

// A JVM whose threads have all started.
class Idlers {
 public:
  explicit Idlers(int threads)
      : jvm_(Command(25, {}, {"Idlers", absl::StrCat(threads)})) {
    jvm_.ReadLine();
    absl::SleepFor(absl::Seconds(1));
  }

  // Returns the microseconds of CPU that it uses in a second.
  double Idle(int seconds) const {
    const double before = test::CpuMicros(jvm_.pid());
    absl::SleepFor(absl::Seconds(seconds));
    return (test::CpuMicros(jvm_.pid()) - before) / seconds;
  }

  void Tell(Contender agent, const std::string& options) const {
    if (!test::AttachLibrary(25, jvm_, LibraryOf(agent), '"' + options + '"'))
      throw std::runtime_error("the agent refused " + options);
  }

 private:
  test::Process jvm_;
};

// From the first sample to the last. `events` are in the order of their start.
double SecondsCovered(const std::vector<test::ReadEvent>& events) {
  const int64_t first = events.front().Int("startTime");
  const double nanos_per_tick =
      static_cast<double>(events.back().start_nanos -
                          events.front().start_nanos) /
      static_cast<double>(events.back().Int("startTime") - first);
  int64_t last = first;
  for (const test::ReadEvent& event : events)
    last = std::max(last, event.Int("startTime") + event.Int("timeSpan"));
  return static_cast<double>(last - first) * nanos_per_tick / 1e9;
}

void Measure(Comparison& table, Contender agent, int threads) {
  const test::TempDir dir;
  const std::string path = dir.Path("wall.jfr");
  const Idlers jvm(threads);
  const double bare = jvm.Idle(2);
  jvm.Tell(agent, "start,event=wall,interval=50ms,jfr,file=" + path);
  jvm.Idle(2);
  const double added = jvm.Idle(kSeconds) - bare;
  jvm.Tell(agent, "stop");
  const std::vector<test::ReadEvent> events =
      test::ReadWith(test::Reader::kJdk25, path)
          .OfType("profiler.WallClockSample");
  if (events.empty()) throw std::runtime_error("no samples in " + path);
  const double seconds = SecondsCovered(events);
  double samples = 0;
  for (const test::ReadEvent& event : events) {
    if (event.thread && event.thread->java_name.starts_with("idler-"))
      samples += event.Double("samples");
  }
  const std::string row = absl::StrCat(threads, " threads: ");
  table.Add(row + "% of the samples due", agent,
            100 * samples / (seconds * threads * kSamplesPerSecond), 0);
  table.Add(row + "ms of CPU added a second", agent, added / 1000, 2);
  table.Add(row + "microseconds of CPU a sample", agent,
            added * seconds / samples, 2);
  table.Add(row + "KiB of file", agent,
            static_cast<double>(std::filesystem::file_size(path)) / 1024, 0);
}

template <typename Call>
double NanosEach(Call call) {
  constexpr uint64_t kCalls = 20'000'000;
  const int64_t before = internal::ReadNanos(CLOCK_THREAD_CPUTIME_ID);
  for (uint64_t i = 1; i <= kCalls; ++i) call(i);
  return static_cast<double>(internal::ReadNanos(CLOCK_THREAD_CPUTIME_ID) -
                             before) /
         kCalls;
}

}  // namespace

void Wall(int rounds) {
  Comparison table;
  for (int round = 0; round < rounds; ++round) {
    for (const int threads : {100, 1000, 10'000}) {
      for (const Contender agent :
           {Contender::kJfrw, Contender::kAsyncProfiler})
        Measure(table, agent, threads);
    }
  }
  table.Print("Wall clock at 50 ms, mostly idle threads on JDK 25");
}

void ContextCost(int rounds) {
  static constexpr char kName[] = "GET /orders/{id}/items";
  Series cpp;
  Series c;
  for (int round = 0; round < rounds; ++round) {
    cpp.Add(NanosEach([](uint64_t i) {
      SetTraceContext(i, i, i, kName);
      ClearTraceContext();
    }));
    c.Add(NanosEach([](uint64_t i) {
      jfrw_context_set(i, i, i, kName);
      jfrw_context_clear();
    }));
  }
  Heading("Setting and then clearing a trace context", {"Interface", "ns"});
  Row({"C++", cpp.Show(1)});
  Row({"C", c.Show(1)});
}

}  // namespace jfrw::bench
