#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <future>
#include <random>
#include <set>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/merge/harness.h"

namespace jfrw::test {
namespace {

// This one has nanosecond stamps, 7 ns past the millisecond.
std::string Compact(int64_t at, const Task& from, const std::string& state,
                    const Task& to) {
  return absl::StrFormat(
      "%s %d [001] %d.%03d000007:   sched:sched_switch: %s:%d [120] %s ==> "
      "%s:%d [-1]\n",
      from.name, from.tid, 5000 + at / 1000, at % 1000, from.name, from.tid,
      state, to.name, to.tid);
}

struct Sampled {
  Task task;
  std::vector<int64_t> times;
};

// Five seconds from kOrigin, in two chunks. Java ids are 100 more than tids.
std::string Record(const std::vector<Sampled>& threads,
                   std::string_view clock = "monotonic") {
  std::atomic<int64_t> now = kOrigin;
  const auto read = [](void* context) noexcept {
    return static_cast<std::atomic<int64_t>*>(context)->load();
  };
  RecorderOptions options = WithNumberResolver();
  options.clock = Must(Clock::Custom(clock, read, &now, 1000 * kMilli));
  options.chunk_size = kMinChunkSize;
  TestRecorder recorder(options);
  const auto samples = recorder.DeclareSamples();
  recorder.Rotate();
  now += 5000 * kMilli;
  for (const auto& [task, times] : threads) {
    const Thread thread{task.name, task.tid + 100, task.tid, "pool"};
    const Frame stack[] = {{1, 1}};
    for (const int64_t at : times) {
      REQUIRE(samples.CommitWith(
          {.start = kOrigin + at * kMilli, .stack = stack, .thread = &thread},
          ThreadState::kRunnable));
    }
  }
  return ReadFile(recorder.Finish());
}

// "TID START_NS DURATION_NS REASON DEPTH" for each event.
using Lines = std::multiset<std::string>;
Lines Summary(const Recording& recording) {
  Lines lines;
  for (const ReadEvent& event : recording.OfType(kOffCpu)) {
    lines.insert(absl::StrFormat("%d %d %d %s %d", event.thread.value().os_id,
                                 event.Int("startTime") - kOrigin,
                                 event.duration_nanos, event.Text("reason"),
                                 event.stack.size()));
  }
  return lines;
}

TEST_CASE("every form of perf's text gives events that all readers agree on") {
  const Task a = {"a prev_pid=1 b", 501};
  const Task b = {"x:9 [1] S ==> y", 502};
  const Task other = {"dd", 900};
  const std::string recording = Record({{a, {5}}, {b, {15}}});
  const std::string text =
      Fields(1, other, "S", a) + Fields(10, a, "S", b) + kChain +
      "dd 900 [000] 5000.011000: sched:sched_waking: comm=a pid=501\n" +
      kChain + Fields(20, b, "R+", a) + Compact(30, a, "D", b) + kChain +
      Compact(40, b, "R", a) + Compact(50, a, "Z", b) +
      Compact(4990, b, "S", other) + Compact(6000, other, "S", kIdle);
  const Files files;
  REQUIRE(files.Merge(recording, text).exit_code == 0);
  const std::string merged = ReadFile(files.out);
  CHECK(absl::StrContains(RunJfr(25, {"view", kOffCpu, files.out}).out,
                          "preempted"));

  const Recording read = ReadEverywhere(files.out);
  CHECK(Summary(read) == Lines{"501 10000000 9999999 sleeping 3",
                               "502 20000000 10000006 preempted 0",
                               "501 30000007 9999999 I/O 3",
                               "502 40000007 9999999 preempted 0",
                               "502 4990000007 9999993 sleeping 0"});
  const ReadEvent sample = read.OfType("jdk.ExecutionSample").at(0);
  const ReadEvent first = read.OfType(kOffCpu).at(0);
  CHECK(first.thread == sample.thread);
  CHECK(first.start_nanos - sample.start_nanos == 5 * kMilli);
  CHECK(first.stack[0].class_name == "kernel.kallsyms");
  CHECK(first.stack[1].class_name == "libpool.so");
  CHECK(first.stack[1].method == "Pool::Wait(int (*)(), long)");
  CHECK(first.stack[2].method == "0x146f7c");

  const std::string crlf = absl::StrReplaceAll(text, {{"\n", "\r\n"}});
  REQUIRE(files.Merge(recording, crlf).exit_code == 0);
  CHECK((ReadFile(files.out) == merged));
}

TEST_CASE("Mission Control reads each stay of threads that take turns") {
  constexpr int kCpus = 32;
  constexpr int kOff = 8;
  std::vector<Sampled> threads;  // Those on a CPU come first.
  for (int tid = 501; tid < 501 + kCpus + kOff; ++tid)
    threads.push_back({{"t", tid}, {0}});
  const std::string recording = Record(threads);
  std::mt19937 random(1);
  std::string text;
  for (int micros = 1000; micros < 61'000; ++micros) {
    Task& from = threads[random() % kCpus].task;
    Task& to = threads[kCpus + random() % kOff].task;
    absl::StrAppendFormat(&text,
                          "t %d [001] 5000.%06d000: sched:sched_switch: t:%d "
                          "[120] S ==> t:%d [120]\n",
                          from.tid, micros, from.tid, to.tid);
    std::swap(from, to);
  }
  const Files files;
  REQUIRE(files.Merge(recording, text).exit_code == 0);
  const auto starts = [&](Reader reader) {
    std::multiset<int64_t> found;
    for (const ReadEvent& event : ReadWith(reader, files.out).OfType(kOffCpu))
      found.insert(event.start_nanos);
    return found;
  };
  const std::multiset<int64_t> expected = starts(Reader::kJdk25);
  CHECK(expected.size() > 59'000);
  CHECK((starts(Reader::kJmc) == expected));
}

TEST_CASE("switch records give events, alone or beside sched_switch") {
  const Task a = {"a [1] 2/3", 501};
  const Task b = {"b", 502};
  const std::string recording = Record({{a, {5}}, {b, {15}}});
  const Files files;
  const auto merged = [&](const std::string& text) {
    const ProcessResult result = files.Merge(recording, text);
    REQUIRE(result.exit_code == 0);
    CHECK(!absl::StrContains(result.err, "left out"));
    return ReadFile(files.out);
  };

  const std::string records =
      SwitchRecord(1, a, "IN") + SwitchRecord(10, a, "OUT") +
      SwitchRecord(11, b, "IN") + SwitchRecord(20, b, "OUT preempt") +
      SwitchRecord(30, b, "IN") + SwitchRecord(1810, a, "IN");
  const std::string alone = merged(records);
  CHECK(Summary(ReadWith(Reader::kJdk25, files.out)) ==
        Lines{"501 10000000 1800000000 sleeping 0",
              "502 20000000 10000000 preempted 0"});
  const std::string cpu_wide = absl::StrReplaceAll(
      records, {{"SWITCH IN ", "SWITCH_CPU_WIDE IN  prev pid/tid:  500/502"},
                {"SWITCH OUT  ", "SWITCH_CPU_WIDE OUT  next pid/tid: 500/502"},
                {"SWITCH OUT preempt",
                 "SWITCH_CPU_WIDE OUT preempt  next pid/tid:     0/0    "}});
  for (const std::string& text :
       {cpu_wide + "  :-1  -1 [001]  5001.000000: PERF_RECORD_SWITCH_CPU_WIDE "
                   "OUT  next pid/tid:  0/0\n",
        absl::StrReplaceAll(records, {{" [-01]", ""}, {"\n", "\r\n"}}),
        absl::StrReplaceAll(records, {{"  501", "500/501"}, {"000:", ":"}})}) {
    CHECK((merged(text) == alone));
  }

  // As from `perf record -p`, where only a record shows most switches in.
  merged(SwitchRecord(1, a, "IN") + Fields(10, a, "D", b) + kChain +
         SwitchRecord(10, a, "OUT", 4) + SwitchRecord(10, b, "IN", 8) +
         Fields(20, b, "S", kIdle) +
         "b 502 [000] 5000.020001: PERF_RECORD_FORK(500:503):(500:502)\n" +
         SwitchRecord(20, b, "OUT", 4) + SwitchRecord(40, a, "IN") +
         Fields(50, a, "S", b) + SwitchRecord(50, a, "OUT", 4) +
         SwitchRecord(50, b, "IN", 8) + Fields(60, b, "Z", kIdle) +
         SwitchRecord(60, b, "OUT", 4) + SwitchRecord(70, a, "IN"));
  CHECK(Summary(ReadWith(Reader::kJdk25, files.out)) ==
        Lines{"501 10000000 30000000 I/O 3", "502 20000000 29999999 sleeping 0",
              "501 50000000 20000000 sleeping 0"});
}

TEST_CASE("missing switches in are never silent") {
  const Task a = {"a", 501};
  const std::string recording = Record({{a, {5}}});
  const Files files;
  const ProcessResult one_process = files.Merge(
      recording, Fields(10, a, "S", kIdle) + Fields(610, a, "S", kIdle) +
                     Fields(1210, a, "S", kIdle));
  CHECK(one_process.exit_code == 1);
  CHECK(absl::StrContains(one_process.err, "add --switch-events"));
  CHECK(!std::filesystem::exists(files.out));

  const ProcessResult lost = files.Merge(
      recording, SwitchRecord(10, a, "OUT") + SwitchRecord(610, a, "OUT") +
                     SwitchRecord(620, a, "IN"));
  REQUIRE(lost.exit_code == 0);
  CHECK(absl::StrContains(lost.err, "did not record, up to 0.600 s"));
  CHECK(Summary(ReadWith(Reader::kJdk25, files.out)) ==
        Lines{"501 610000000 10000000 sleeping 0"});
}

TEST_CASE("a long trace is split into chunks that all keep their stacks") {
  const Task a = {"a", 501};
  const auto name = [](int i) { return std::to_string(i).append(10'000, 'x'); };
  std::string text;
  for (int i = 0; i < 500; ++i) {
    text += Fields(2L * i, a, "S", kIdle) + "\t1 " + name(i) + " (lib)\n\n" +
            Fields(2L * i + 1, kIdle, "R", a);
  }
  const Files files;
  REQUIRE(files.Merge(Record({{a, {2000}}}), text).exit_code == 0);
  CHECK(ChunkSizes(files.out).size() == ChunkSizes(files.in).size() + 3);
  for (const Reader reader : {Reader::kJdk17, Reader::kJmc}) {
    std::set<std::string> names;
    for (const ReadEvent& event : ReadWith(reader, files.out).OfType(kOffCpu)) {
      names.insert(event.stack.at(0).method);
    }
    CHECK(names.size() == 500);
    CHECK(names.contains(name(499)));
  }
}

TEST_CASE("a container's threads are found by sample times and names") {
  // Tid 7 is also a thread of the host's. The twins have no samples in range.
  const Task host7 = {"kworker/0:1", 7};
  const Task w1 = {"pool-1-thread-w", 9001};
  const Task w2 = {"pool-1-thread-w", 9002};
  const Task main = {"java", 9003};
  const Task timer = {"timer", 9004};
  const Task twin = {"twin", 9005};
  const std::string recording =
      Record({{{"pool-1-thread-worker-1", 8}, {15}},
              {{"pool-1-thread-worker-2", 9}, {25}},
              {{"main", 7}, {31, 32, 33, 34, 35, 36, 37, 38, 39, 40}},
              {{"timer", 10}, {900}},
              {{"twin", 11}, {900}},
              {{"twin", 12}, {900}}});
  const Files files;
  const ProcessResult result = files.Merge(
      recording, Fields(10, host7, "S", w1) + Fields(20, w1, "S", w2) +
                     Fields(30, w2, "D", main) + Fields(50, main, "R", timer) +
                     Fields(60, timer, "S", twin) +
                     Fields(70, twin, "S", host7) + Fields(80, host7, "S", w1));
  REQUIRE(result.exit_code == 0);
  CHECK(absl::StrContains(result.err, "(tid 11)"));
  CHECK(absl::StrContains(result.err, "(tid 12)"));
  CHECK(Summary(ReadWith(Reader::kJdk25, files.out)) ==
        Lines{"8 20000000 60000000 sleeping 0", "9 30000000 50000000 I/O 0",
              "7 50000000 30000000 preempted 0",
              "10 60000000 20000000 sleeping 0"});
}

// Thread `a` runs for the first 3 ms of every 10, for a second, and is sampled
// in each run. perf's times are `shift` late, and it loses those in `lost`.
struct Periodic {
  explicit Periodic(int64_t shift, std::pair<int64_t, int64_t> lost = {}) {
    const Task a = {"java", 501};
    Sampled sampled = {{"main", 501}};
    for (int64_t at = 10; at < 1010; at += 10) {
      sampled.times.push_back(at + 1);
      if (at >= lost.first && at < lost.second) continue;
      text += Fields(at + shift, kIdle, "R", a) +
              Fields(at + 3 + shift, a, "S", kIdle);
    }
    recording = Record({sampled});
  }

  std::string recording;
  std::string text;
};

TEST_CASE(
    "an interval across the thread's own samples is left out, and named") {
  const Periodic periodic(0, {300, 600});
  const Files files;
  const ProcessResult result = files.Merge(periodic.recording, periodic.text);
  REQUIRE(result.exit_code == 0);
  CHECK(absl::StrContains(result.err,
                          "(tid 501) off the CPU from 5000.293000 to "
                          "5000.600000 s, but 30 of its CPU samples"));
  const auto intervals = ReadWith(Reader::kJdk25, files.out).OfType(kOffCpu);
  CHECK(intervals.size() == 68);
  for (const ReadEvent& interval : intervals)
    CHECK(interval.duration_nanos == 7 * kMilli);
}

TEST_CASE("text on another clock is refused") {
  const Periodic periodic(25);
  const Files files;
  // A thread whose name agrees shows that the tids are the same.
  const std::string named =
      absl::StrReplaceAll(periodic.text, {{"java", "main"}});
  for (const std::string& text : {named, periodic.text}) {
    const ProcessResult result = files.Merge(periodic.recording, text);
    CHECK(result.exit_code == 1);
    CHECK(absl::StrContains(result.err, "-k CLOCK_MONOTONIC"));
    CHECK(!std::filesystem::exists(files.out));
  }
}

TEST_CASE("--pid adds a thread that the recording never saw") {
  std::promise<int> tid;
  std::promise<void> end;
  const std::jthread sleeper([&] {
    tid.set_value(static_cast<int>(syscall(SYS_gettid)));
    end.get_future().wait();
  });
  const Task self = {"main", getpid()};
  const Task idle = {"sleeper", tid.get_future().get()};
  const std::string recording = Record({{self, {15}}});
  const std::string text =
      Fields(10, idle, "S", self) + Fields(20, self, "Z", idle);
  const Files files;
  const ProcessResult without = files.Merge(recording, text);
  const ProcessResult with =
      files.Merge(recording, text, {"--pid", std::to_string(getpid())});
  end.set_value();
  CHECK(absl::StrContains(without.err, "may lack threads"));
  REQUIRE(with.exit_code == 0);
  const auto intervals = ReadWith(Reader::kJdk25, files.out).OfType(kOffCpu);
  REQUIRE(intervals.size() == 1);
  CHECK(intervals[0].thread.value_or(ReadThread{}).os_name == "sleeper");
}

TEST_CASE("--pid maps the tids of a running pid namespace") {
  if (Run({"unshare", "-pf", "true"}).exit_code != 0) {
    SKIP("making a pid namespace needs CAP_SYS_ADMIN");
  }
  Process child({"unshare", "-pf", "sh", "-c",
                 "read pid rest < /proc/self/stat; echo $pid; read end"});
  const std::string pid = child.ReadLine();
  const Task host = {"sh", std::stoi(pid)};
  const std::string recording = Record({{{"main", 1}, {900}}});
  const std::string text =
      Fields(10, host, "S", kIdle) + Fields(20, kIdle, "R", host);
  const Files files;
  CHECK(absl::StrContains(files.Merge(recording, text).err, "add --pid"));
  REQUIRE(files.Merge(recording, text, {"--pid", pid}).exit_code == 0);
  CHECK(Summary(ReadWith(Reader::kJdk25, files.out)) ==
        Lines{"1 10000000 10000000 sleeping 0"});
  child.Wait();
}

TEST_CASE("what cannot be merged is refused with the remedy") {
  const Task a = {"a", 501};
  const std::string recording = Record({{a, {5}}});
  const std::string text = Fields(1, a, "S", kIdle) + Fields(4, kIdle, "R", a);
  const auto refused = [](const std::string& in, const std::string& perf,
                          int status, const std::string& words) {
    const Files files;
    const ProcessResult result = files.Merge(in, perf);
    INFO(result.err);
    CHECK(result.exit_code == status);
    CHECK(absl::StrContains(result.err, words));
    CHECK(!std::filesystem::exists(files.out));
  };
  refused(Record({{a, {5}}}, "other"), text, 1, "--clock monotonic");
  refused(absl::StrReplaceAll(recording, {{"jfrw.Clock", "some.Clock"}}), text,
          1, "not written by jfrw");
  for (const size_t time_field : {32, 40, 48}) {
    for (const char* const top : {"\x7F", "\x80"}) {
      refused(std::string(recording).replace(time_field, 1, top), text, 3,
              "times are out of range");
    }
  }
  refused(recording, "", 1, "perf sched record");
  refused(recording, absl::StrReplaceAll(text, {{"\n", "\r"}}), 3, "CRLF");
  refused(recording, "PERFILE2h", 1, "perf script");
  refused(recording, absl::StrReplaceAll(text, {{"5000.", "6000."}}), 1,
          "-k CLOCK_MONOTONIC");
  refused(recording, text + std::string(70'000, 'x'), 3, "line 3");
  refused(recording, text.substr(0, text.size() - 30), 3, "line 2");
  refused(recording, text + SwitchRecord(5, a, "OU"), 3, "line 3");
  refused(recording, "5000.1: PERF_RECORD_SWITCH IN\n", 3, "with its tid");
  const Files files;
  REQUIRE(files.Merge(recording, text).exit_code == 0);
  refused(ReadFile(files.out), text, 1, "already has off-CPU events");
}

TEST_CASE("known sleeps line up with the real perf within a millisecond") {
  if (access("/usr/bin/perf", X_OK) != 0) SKIP("perf is not installed");
  const Files files;
  const std::string data = files.dir.Path("perf.data");
  const auto perf_running = [&](const std::string& script) {
    const std::string record =
        "test -d /sys/kernel/tracing/events || "
        "mount -t tracefs nodev /sys/kernel/tracing; exec /usr/bin/perf sched "
        "record -B -N -g -k CLOCK_MONOTONIC -o \"$0\" -- sh -c \"$1\"";
    return std::vector<std::string>{"unshare", "-m", "sh",  "-c",
                                    record,    data, script};
  };
  if (const auto probe = Run(perf_running("true")); probe.exit_code != 0) {
    SKIP("perf cannot record the scheduler: " << probe.err);
  }
  TestRecorder recorder;
  const auto nap = Must(recorder->Declare<>({.name = "t.Nap", .timed = true}));
  Process perf(perf_running("echo ready; read end"));
  REQUIRE(perf.ReadLine() == "ready");
  constexpr int kNaps = 15;
  for (int i = 0; i < kNaps; ++i) {
    const int64_t start = nap.Begin();
    usleep(10'000 + 2000 * i);
    nap.CommitSince(start);
  }
  perf.WriteLine("");
  REQUIRE(perf.Wait().exit_code == 0);
  const std::string text =
      Run({"/usr/bin/perf", "script", "--no-inline", "-i", data}).out;
  REQUIRE(files.Merge(ReadFile(recorder.Finish()), text).exit_code == 0);

  const Recording read = ReadWith(Reader::kJdk25, files.out);
  const auto intervals = read.OfType(kOffCpu);
  int lined_up = 0;
  for (const ReadEvent& known : read.OfType("t.Nap")) {
    lined_up += std::ranges::any_of(intervals, [&](const ReadEvent& interval) {
      const int64_t late = interval.start_nanos - known.start_nanos;
      return interval.thread == known.thread && std::abs(late) < kMilli &&
             std::abs(late + interval.duration_nanos - known.duration_nanos) <
                 kMilli &&
             interval.Text("reason") == "sleeping" && !interval.stack.empty();
    });
  }
  // A preemption next to a sleep lengthens the nap but not the sleep.
  CHECK(lined_up > kNaps / 2);
}

}  // namespace
}  // namespace jfrw::test
