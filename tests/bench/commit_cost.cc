// What a typed event costs, beside the JDK's Event.commit().

#include <atomic>
#include <barrier>
#include <map>
#include <stdexcept>
#include <thread>

#include "absl/strings/str_cat.h"
#include "clocks/posix_clock.h"
#include "jfrw/jfrw.h"
#include "samplers/alloc/allocation_sampler.h"
#include "tests/bench/bench.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/jdks.h"
#include "tests/workloads/java.h"

namespace jfrw::bench {
namespace {

using internal::ReadNanos;
using test::Must;
using ThreeFields = Event<int64_t, int64_t, int32_t>;

constexpr int kBurst = 50'000;
constexpr int kStackBurst = 1000;

struct Cost {
  double caller;      // Nanoseconds of CPU for each event.
  double background;  // On all other threads.
};

// `threads` threads share each burst of `count` calls, and `settle` runs
// between bursts, so that nothing is dropped. The first third warms up.
template <typename Call, typename Settle>
Cost Measure(int threads, int count, Call call, Settle settle) {
  constexpr int kBursts = 40;
  std::atomic<int64_t> caller{0};
  std::atomic<int64_t> on_these_threads{0};
  const int64_t process_before = ReadNanos(CLOCK_PROCESS_CPUTIME_ID);
  std::barrier between(threads, [&]() noexcept { settle(); });
  const auto work = [&] {
    for (int burst = -kBursts / 2; burst < kBursts; ++burst) {
      const int64_t before = ReadNanos(CLOCK_THREAD_CPUTIME_ID);
      for (int i = 0, share = count / threads; i < share; ++i) call(i);
      if (burst >= 0) caller += ReadNanos(CLOCK_THREAD_CPUTIME_ID) - before;
      between.arrive_and_wait();
    }
    on_these_threads += ReadNanos(CLOCK_THREAD_CPUTIME_ID);
  };
  {
    std::vector<std::jthread> workers(threads);
    for (std::jthread& worker : workers) worker = std::jthread(work);
  }
  const int64_t others =
      ReadNanos(CLOCK_PROCESS_CPUTIME_ID) - process_before - on_these_threads;
  const double events = static_cast<double>(count) * kBursts;
  return {static_cast<double>(caller) / events,
          static_cast<double>(others) / (1.5 * events)};
}

void RequireNoLoss(uint64_t lost) {
  if (lost != 0)
    throw std::runtime_error("events were dropped, so the figure is void");
}

ThreeFields Declare(const test::TestRecorder& recorder, bool stack) {
  return Must(recorder->Declare<int64_t, int64_t, int32_t>(
      {.name = "bench.Event", .stack = stack}, {"a"}, {"b"}, {"c"}));
}

Cost MeasureCpp(const Clock& clock, int threads, bool enabled = true) {
  const test::TestRecorder recorder({.clock = clock});
  const ThreeFields event = Declare(recorder, false);
  event.SetEnabled(enabled);
  const Cost cost = Measure(
      threads, kBurst, [=](int i) { event.Commit(i, 1000, 7); },
      [&] { Must(recorder->Flush()); });
  RequireNoLoss(recorder->statistics().events_lost);
  return cost;
}

Cost MeasureStacks(const Clock& clock) {
  const test::TestRecorder recorder({.clock = clock});
  const ThreeFields event = Declare(recorder, true);
  std::vector<Frame> frames;
  while (frames.size() < 64) frames.push_back({frames.size()});
  const Cost cost = Measure(
      1, kStackBurst,
      [&](int i) { event.CommitWith({.stack = frames}, i, 1000, 7); },
      [&] { Must(recorder->Flush()); });
  RequireNoLoss(recorder->statistics().events_lost);
  return cost;
}

// The three numbers as one field.
Cost MeasureCompound(const Clock& clock, bool as_array) {
  const test::TestRecorder recorder({.clock = clock});
  Must(recorder->DeclareValueType(
      {.name = "bench.Struct", .fields = {{"a"}, {"b"}, {"c"}}}));
  const Field field = as_array ? Field{.name = "x", .array = true}
                               : Field{.name = "x",
                                       .kind = FieldKind::kStruct,
                                       .type = "bench.Struct"};
  const DynamicEvent event = Must(recorder->DeclareDynamic(
      {.name = "bench.Event", .fields = {EventThreadField(), field}}));
  const Cost cost = Measure(
      1, kBurst, [=](int i) { event.Commit({FieldValue::List({i, 1000, 7})}); },
      [&] { Must(recorder->Flush()); });
  RequireNoLoss(recorder->statistics().events_lost);
  return cost;
}

Cost MeasureC(bool enabled) {
  const test::TempDir dir;
  const std::string path = dir.Path("c.jfr");
  const jfrw_options options{
      .size = sizeof options, .path = path.c_str(), .clock = "tsc"};
  const jfrw_field fields[] = {
      {"a", JFRW_INT64}, {"b", JFRW_INT64}, {"c", JFRW_INT32}};
  const jfrw_event_info info{.size = sizeof info,
                             .name = "bench.Event",
                             .fields = fields,
                             .field_count = 3};
  jfrw_recorder* recorder = nullptr;
  jfrw_event* event = nullptr;
  jfrw_error error;
  if (jfrw_start(&options, &recorder, &error) != JFRW_OK ||
      jfrw_declare(recorder, &info, &event, &error) != JFRW_OK) {
    throw std::runtime_error(error.message);
  }
  jfrw_set_enabled(event, enabled);
  const Cost cost = Measure(
      1, kBurst,
      [=](int i) {
        const jfrw_value values[] = {jfrw_int(i), jfrw_int(1000), jfrw_int(7)};
        jfrw_commit(event, JFRW_NOW, values, 3);
      },
      [&] { jfrw_flush(recorder, nullptr); });
  jfrw_statistics statistics{.size = sizeof statistics};
  jfrw_get_statistics(recorder, &statistics);
  jfrw_free(recorder);
  RequireNoLoss(statistics.events_lost);
  return cost;
}

// Nanoseconds to report an object of 32 to 144 bytes, samples included. The
// counter is in memory, as it would be between a runtime's allocations.
double MeasureAllocation(bool is_freed) {
  const test::TestRecorder recorder;
  const auto sampler =
      Must(AllocationSampler::Start(*recorder, {.live = is_freed}));
  AllocationCounter counter;
  const auto allocate = [&](int i) {
    const size_t size = 32 + i % 8 * 16;
    const uint64_t address = 4096 + i * 16;
    if (counter.Count(size))
      sampler->Record(sampler->Weigh(counter, size), {address, size, "Item"});
    if (is_freed) sampler->Freed(address);
    asm volatile("" ::: "memory");
  };
  return Measure(1, 20 * kBurst, allocate, [] {}).caller;
}

// In millions of events a second, each rate being held for one second.
int HighestLosslessRate(const Clock& clock) {
  int held = 0;
  for (int rate = 5;; rate += 5) {
    const test::TestRecorder recorder({.clock = clock});
    const ThreeFields event = Declare(recorder, false);
    clock.TicksPerSecond();  // Waits until the rate is measured.
    const int64_t start = ReadNanos(CLOCK_MONOTONIC);
    for (int64_t due = 0; due < 1'000'000'000; due += 100'000) {
      while (ReadNanos(CLOCK_MONOTONIC) - start < due) {
      }
      for (int i = 0; i < rate * 100; ++i) event.Commit(i, 1000, 7);
    }
    const bool kept_pace = ReadNanos(CLOCK_MONOTONIC) - start < 1'050'000'000;
    if (!kept_pace || recorder->statistics().events_lost != 0) return held;
    held = rate;
  }
}

}  // namespace

void AllocationCounting(int rounds) {
  Series counted;
  Series followed;
  for (int round = 0; round < rounds; ++round) {
    counted.Add(MeasureAllocation(false));
    followed.Add(MeasureAllocation(true));
  }
  Heading("A runtime's allocation, in nanoseconds of CPU",
          {"Counted", "Counted and freed, with `live`"});
  Row({counted.Show(2), followed.Show(2)});
}

void CommitCost(int rounds) {
  const Clock tsc = Must(Clock::Named("tsc"));
  struct Case {
    const char* name;
    std::function<Cost()> measure;
    const char* peer;  // The JDK's figure that does the same, if any.
    Series caller;
    Series background;
  };
  Case cases[] = {
      {"Reading `tsc` alone",
       [&] {
         return Measure(
             1, kBurst, [&](int) { asm volatile("" ::"r"(tsc.Now())); }, [] {});
       }},
      {"C++", [&] { return MeasureCpp(tsc, 1); }, "plain"},
      {"C++, 2 threads", [&] { return MeasureCpp(tsc, 2); }},
      {"C++, 32 threads", [&] { return MeasureCpp(tsc, 32); }},
      {"C++, `monotonic`", [&] { return MeasureCpp(Clock(), 1); }, "plain"},
      {"C ABI", [&] { return MeasureC(true); }, "plain"},
      {"C++, in a struct", [&] { return MeasureCompound(tsc, false); }},
      {"C++, in an array", [&] { return MeasureCompound(tsc, true); }},
      {"C++, 64 frames", [&] { return MeasureStacks(tsc); }, "stack"},
      {"C++, disabled", [&] { return MeasureCpp(tsc, 1, false); }},
      {"C ABI, disabled", [&] { return MeasureC(false); }},
  };
  std::map<std::string, Series> jdk;
  for (int round = 0; round < rounds; ++round) {
    const test::TempDir dir;
    const std::string out = test::Run({test::JdkTool(25, "java"), "-cp",
                                       test::Runfile("tests/bench/peers.jar"),
                                       "CommitCost", dir.Path("jdk.jfr")})
                                .out;
    for (const char* name : {"plain", "stack"}) {
      jdk[name].Add(static_cast<double>(test::Reported(out, name)) / 1000);
    }
    for (Case& each : cases) {
      const Cost cost = each.measure();
      each.caller.Add(cost.caller);
      each.background.Add(cost.background);
    }
  }
  Heading("An event of three numbers, in nanoseconds of CPU",
          {"", "Caller", "Writer", "JDK 25's caller", "Ratio"});
  for (const Case& each : cases) {
    Row({each.name, each.caller.Show(1), each.background.Show(1),
         each.peer ? jdk[each.peer].Show(1) : "",
         each.peer ? (each.caller / jdk[each.peer]).Show(2) : ""});
  }
  Heading("The highest rate held for a second with no loss",
          {"Million events a second"});
  Row({absl::StrCat(HighestLosslessRate(tsc))});
}

}  // namespace jfrw::bench
