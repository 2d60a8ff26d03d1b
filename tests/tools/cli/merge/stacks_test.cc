// Which of the recording's stacks an off-CPU event gets, and its weight.

#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <map>
#include <random>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "jfr_format/context_fields.h"
#include "samplers/wall/wall_samples.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/merge/harness.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

constexpr char kNotSampled[] = "[between wall-clock samples]";
const Task kA = {"a", 501};

// A minute from kOrigin, with a wall-clock period of 10 ms. The stack numbered
// N has the methods fN and f100, but 0 has none.
class Sampling {
 public:
  explicit Sampling(bool with_context = false)
      : recorder_(Options(with_context)), samples_(*recorder_, 10ms) {
    Must(samples_.Prepare());
    recorder_.Rotate();
    now_ += 60'000 * kMilli;
  }

  // Times are in milliseconds.
  void Waiting(uint64_t stack, double first, double last, int64_t count) {
    Write(stack, {count, Ticks(first), Ticks(last), true});
  }
  void Waiting(uint64_t stack, double at) { Waiting(stack, at, at, 1); }
  void Running(uint64_t stack, double at) { Write(stack, {1, Ticks(at)}); }

  void LockWait(uint64_t stack, double begin, int64_t nanos) {
    const Frame frames[] = {{stack, 7}, {100, 8}};
    const Thread thread{task.name, task.tid + 100, task.tid, "pool"};
    Must(recorder_->DeclareStandard<ClassName, const Thread*, uint64_t>(
             "jdk.JavaMonitorEnter"))
        .CommitWith({.start = Ticks(begin),
                     .end = Ticks(begin) + nanos,
                     .stack = frames,
                     .thread = &thread,
                     .context = &context},
                    ClassName{"a/Lock"}, nullptr, uint64_t{16});
  }

  std::string Finish() { return ReadFile(recorder_.Finish()); }

  // Of the events that follow.
  Task task = kA;
  TraceContext context;

 private:
  static int64_t Ticks(double millis) {
    return kOrigin + std::llround(millis * kMilli);
  }

  RecorderOptions Options(bool with_context) {
    const auto read = [](void* now) noexcept {
      return static_cast<std::atomic<int64_t>*>(now)->load();
    };
    RecorderOptions options = WithNumberResolver();
    options.clock =
        Must(Clock::Custom("monotonic", read, &now_, 1000 * kMilli));
    options.chunk_size = kMinChunkSize;
    options.trace_context = with_context;
    return options;
  }

  void Write(uint64_t stack, const internal::WallSamples::Run& run) {
    const Frame frames[] = {{stack, 7}, {100, 8}};
    const Thread thread{task.name, task.tid + 100, task.tid, "pool"};
    samples_.Write(run, {.stack = std::span(frames).first(stack == 0 ? 0 : 2),
                         .thread = &thread,
                         .context = &context});
    REQUIRE(samples_.statistics().lost_samples == 0);
    if (++written_ % 256 == 0) Must(recorder_->Flush());
  }

  std::atomic<int64_t> now_ = kOrigin;
  TestRecorder recorder_;
  internal::WallSamples samples_;
  int written_ = 0;
};

std::string Off(int64_t begin, int64_t end, const std::string& how = "OUT") {
  return SwitchRecord(begin, kA, how) + SwitchRecord(end, kA, "IN");
}

std::vector<ReadEvent> Merged(Sampling& sampling, const std::string& text) {
  const Files files;
  REQUIRE(files.Merge(sampling.Finish(), text).exit_code == 0);
  return ReadWith(Reader::kJdk25, files.out).OfType(kOffCpu);
}

int64_t StartMillis(const ReadEvent& event) {
  return (event.Int("startTime") - kOrigin) / kMilli;
}

// The leaf method, by the event's start in milliseconds.
using Leaves = std::map<int64_t, std::string>;
Leaves LeavesOf(const std::vector<ReadEvent>& events) {
  Leaves leaves;
  for (const ReadEvent& event : events)
    leaves[StartMillis(event)] =
        event.stack.empty() ? "" : event.stack.front().method;
  return leaves;
}

TEST_CASE("an event gets a stack only from a sample that was taken in it") {
  Sampling sampling;
  std::string text;
  Leaves expected;
  const auto off = [&](int64_t begin, int64_t end, const std::string& leaf,
                       const std::string& how = "OUT") {
    text += Off(begin, end, how);
    expected[begin] = leaf;
  };

  // One event of samples joins three waits. Another wait hides in it.
  sampling.Waiting(1, 105, 175, 8);
  off(100, 110, "f1");
  off(111, 113, kNotSampled);
  off(120, 160, "f1");
  off(170, 180, "f1");
  off(181, 185, kNotSampled);
  // One wait has several events.
  sampling.Waiting(2, 205, 245, 5);
  sampling.Waiting(2, 255, 295, 5);
  off(200, 300, "f2");
  // A signal wakes the thread, which is sampled before it sleeps again.
  sampling.Waiting(3, 310.05);
  off(305, 310, "f3");
  off(311, 315, kNotSampled);
  // A running sample describes a preemption that it ends, and nothing else.
  sampling.Running(4, 330.05);
  off(320, 330, kNotSampled);
  sampling.Running(5, 350.05);
  off(340, 350, "f5", "OUT preempt");
  sampling.Running(6, 373);
  off(360, 370, kNotSampled, "OUT preempt");
  sampling.Running(6, 376);
  off(375, 378, "f6", "OUT preempt");
  // The sample belongs to the second of two waits that are close together.
  sampling.Waiting(7, 391.5);
  off(380, 390, kNotSampled);
  off(391, 400, "f7");
  // The sampler could not walk this one.
  sampling.Waiting(0, 415);
  off(410, 420, "");
  // So many equal samples leave little room for another stack.
  sampling.Waiting(8, 1005, 1295, 30);
  sampling.Running(9, 1305);
  sampling.Waiting(8, 1315, 1605, 30);
  off(990, 995, kNotSampled);
  off(1100, 1102, "f8");
  off(1200, 1202, kNotSampled, "OUT preempt");
  off(1308, 1310, "f8");
  off(1610, 1612, kNotSampled);

  CHECK(LeavesOf(Merged(sampling, text)) == expected);
}

TEST_CASE("a lock wait gives its stack, unless its duration is the threshold") {
  Sampling sampling;
  sampling.LockWait(1, 99.9, 10 * kMilli + 321);
  sampling.LockWait(2, 119.9, 10 * kMilli);
  const auto events = Merged(
      sampling, Off(100, 103) + Off(104, 109) + Off(112, 115) + Off(122, 125));
  REQUIRE(events.size() == 4);
  CHECK(events[0].stack.front().method == "f1");
  CHECK(events[1].stack.front().method == "f1");
  CHECK(events[2].stack.empty());
  CHECK(events[3].stack.empty());
}

TEST_CASE("kernel frames and the trace context join the sample's stack") {
  Sampling sampling(/*with_context=*/true);
  sampling.context = {0x8000'0000'0000'0001, 2, 3, "GET /slow"};
  sampling.Waiting(1, 15);
  sampling.context = {4, 5, 6, "GET /locked"};
  sampling.LockWait(2, 49.9, 5 * kMilli + 321);
  std::string text;
  for (const int64_t at : {10, 30, 50})
    text +=
        Fields(at, kA, "D", kIdle) + kChain + Fields(at + 8, kIdle, "R", kA);
  const Files files;
  const ProcessResult result = files.Merge(sampling.Finish(), text);
  REQUIRE(result.exit_code == 0);
  CHECK(absl::StrContains(result.err, "1 of the events, 0.008 s in all"));

  const Recording read = ReadEverywhere(files.out);
  const ReadEvent sample = read.OfType(internal::kWallSampleType).at(0);
  const auto events = read.OfType(kOffCpu);
  REQUIRE(events.size() == 3);
  ReadStack::Frames joined = sample.stack;
  joined.insert(joined.begin(), events[1].stack.front());
  CHECK(joined[0].method == "schedule");
  CHECK(events[0].stack.frames() == joined);
  CHECK(events[0].Text("reason") == "I/O");
  for (const Field& field : format::ContextFields()) {
    if (field.name == format::kContextSizeField) continue;
    CHECK(events[0].Text(field.name) == sample.Text(field.name));
  }
  CHECK(events[0].Text("spanNameText") == "GET /slow");
  CHECK(events[1].stack.size() == 4);
  CHECK(events[1].stack.back().method == kNotSampled);
  CHECK(events[1].Int("spanId") == 0);
  CHECK(events[2].Int("spanId") == 6);

  const ReadEvent in_jmc =
      ReadWith(Reader::kJmc, files.out).OfType(kOffCpu).at(0);
  REQUIRE(in_jmc.stack.size() == 3);
  CHECK(in_jmc.stack[1].class_name == "test.C1");
  CHECK(ConvertToCollapsed(files.out, {"--wall"}) ==
        ConvertToCollapsed(files.in, {"--wall"}));
}

TEST_CASE("samples show the waits that began before perf's text") {
  Sampling sampling;
  sampling.Waiting(1, 5, 495, 50);
  sampling.task = {"throughout", 502};
  sampling.Waiting(2, 5, 1995, 200);
  sampling.task = {"exited", 503};
  sampling.Waiting(3, 5, 95, 10);
  sampling.task = {"new", 504};
  sampling.Running(4, 705);
  const Task other = {"other", 900};
  std::map<int64_t, std::string> found;
  for (const ReadEvent& event :
       Merged(sampling, SwitchRecord(100, other, "IN") +
                            SwitchRecord(500, kA, "IN") +
                            SwitchRecord(700, sampling.task, "IN") +
                            SwitchRecord(1000, other, "OUT"))) {
    found[event.thread.value_or(ReadThread{}).os_id] +=
        absl::StrCat(StartMillis(event), " ", event.duration_nanos / kMilli,
                     " ", event.stack.front().method);
  }
  CHECK(found == std::map<int64_t, std::string>{{501, "100 400 f1"},
                                                {502, "100 900 f2"}});
}

TEST_CASE("wall-clock samples alone reveal text on another clock") {
  Sampling sampling;
  std::string text;
  for (int at = 10; at < 200; at += 10) {
    sampling.Running(1, at + 5);
    text += Off(at, at + 8);
  }
  const ProcessResult result = Files().Merge(sampling.Finish(), text);
  CHECK(result.exit_code == 1);
  CHECK(absl::StrContains(result.err, "-k CLOCK_MONOTONIC"));
}

TEST_CASE("weights by stack are right for waits shorter than the period") {
  // Every 100 ms the thread waits 1 x 40 ms in f1, 10 x 3 ms in f2 and 9 x 1 ms
  // in f3, with 1 ms of work after each.
  constexpr int kRounds = 500;
  std::vector<uint64_t> stack_at;  // By millisecond; 0 while it runs.
  std::string text;
  const auto wait = [&](uint64_t stack, int64_t millis) {
    text += Off(std::ssize(stack_at), std::ssize(stack_at) + millis);
    stack_at.insert(stack_at.end(), millis, stack);
    stack_at.push_back(0);
  };
  for (int round = 0; round < kRounds; ++round) {
    wait(1, 40);
    for (int i = 0; i < 19; ++i) wait(2 + i % 2, i % 2 == 0 ? 3 : 1);
    stack_at.push_back(0);
  }

  // As the sampler does: at a random moment in each period, with equal waits in
  // a row joined.
  Sampling sampling;
  std::minstd_rand random(1);  // NOLINT(cert-msc*): the test must repeat.
  std::vector<double> moments;
  for (size_t at = 0; at < stack_at.size(); at += 10)
    moments.push_back(static_cast<double>(at + random() % 10) + 0.5);
  const auto stack_of = [&](size_t i) {
    return stack_at[static_cast<size_t>(moments[i])];
  };
  for (size_t first = 0, i = 0; i < moments.size(); ++i) {
    const uint64_t stack = stack_of(i);
    if (stack == 0) {
      sampling.Running(9, moments[i]);
    } else if (i + 1 < moments.size() && stack_of(i + 1) == stack) {
      continue;
    } else {
      sampling.Waiting(stack, moments[first], moments[i],
                       static_cast<int64_t>(i - first + 1));
    }
    first = i + 1;
  }

  std::map<std::string, double> millis;
  double all = 0;
  int wrong_stacks = 0;
  for (const ReadEvent& event : Merged(sampling, text)) {
    const std::string& leaf = event.stack.front().method;
    const double weight = static_cast<double>(event.Int("weight")) / kMilli;
    millis[leaf] += weight;
    all += weight;
    wrong_stacks += leaf != kNotSampled &&
                    leaf != absl::StrCat("f", stack_at[StartMillis(event)]);
  }
  INFO(absl::StrJoin(millis, ", ", absl::PairFormatter("=")));
  CHECK(wrong_stacks == 0);
  CHECK(std::abs(all - 79 * kRounds) < 0.1);
  CHECK(std::abs(millis["f1"] / (40 * kRounds) - 1) < 0.02);
  CHECK(std::abs(millis["f2"] / (30 * kRounds) - 1) < 0.05);
  CHECK(std::abs(millis["f3"] / (9 * kRounds) - 1) < 0.15);
  CHECK(millis[kNotSampled] == 0);
}

}  // namespace
}  // namespace jfrw::test
