// The commands that read a recording or the text of `perf script`.

#include <atomic>
#include <chrono>
#include <cstring>
#include <functional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "samplers/wall/wall_samples.h"
#include "tests/fuzz/targets.h"
#include "tests/profile/rewrite/any_chunk.h"
#include "tests/recorder/test_recorder.h"
#include "tools/cli/cut/command.h"
#include "tools/cli/flame/command.h"
#include "tools/cli/merge/command.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/repair/repair.h"
#include "tools/cli/report/report.h"

namespace jfrw::fuzz {
namespace {

using test::Must;

std::string Path(std::string_view name) {
  static const test::TempDir kDir;
  return kDir.Path(name);
}

bool Succeeds(const cli::Command& command, std::vector<std::string> words) {
  cli::Arguments arguments(std::move(words));
  return command.run(arguments).ok();
}

// Thread 7 has samples and waits. The recording's times are the same in every
// run, so that perf's text can overlap them.
std::string Recording(bool compress) {
  static std::atomic<int64_t> now;
  now = 100'000'000'000;
  RecorderOptions options = test::WithNumberResolver({.compress = compress});
  options.clock = Must(Clock::Custom(
      "monotonic", [](void*) { return now.load(); }, nullptr, 1'000'000'000));
  options.trace_context = true;
  test::TestRecorder recorder(options);
  const Thread thread{"worker", 1, 7, "main"};
  const Frame frames[] = {{1, 10}, {2, 20}};
  const auto samples = recorder.DeclareSamples();
  Must(samples.SetSetting("period", "10 ms"));
  const CommitOptions sampled{.stack = frames, .thread = &thread};
  samples.CommitWith(sampled, ThreadState::kDefault);
  Must(recorder->Flush());
  now += 2'000'000'000;
  internal::WallSamples wall(*recorder, std::chrono::milliseconds(10));
  Must(wall.Prepare());
  const TraceContext context(1, 2, 3, "span");
  wall.Write({60, now - 1'800'000'000, now - 1'200'000'000, true},
             {.stack = frames, .thread = &thread, .context = &context});
  Must(recorder->DeclareStandard<ClassName, const Thread*, uint64_t>(
           "jdk.JavaMonitorEnter"))
      .CommitWith({.start = now - 5001, .stack = frames, .thread = &thread},
                  ClassName{"a/Lock"}, &thread, uint64_t{16});
  Must(recorder->DeclareStandard<int32_t>("jdk.CPUTimeSamplesLost")).Commit(3);
  return test::ReadFile(recorder.Finish());
}

constexpr char kSwitches[] =
    "worker 7 [000] 100.500000000: sched:sched_switch: prev_comm=worker "
    "prev_pid=7 prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 "
    "next_prio=120\n"
    "\tffffffff823e9cec schedule+0x5c ([kernel.kallsyms])\n"
    "\t7f00 [unknown] (/lib/libc.so.6 (deleted))\n\n"
    "swapper 0 [000] 101.250000: sched:sched_switch: swapper/0:0 [120] R ==> "
    "worker:7 [120]\n";

constexpr char kSwitchRecords[] =
    "other 9 [-01] 100.300000000: PERF_RECORD_SWITCH OUT        \n"
    "worker 7 [-01] 100.400000000: PERF_RECORD_SWITCH IN         \n"
    "worker 6/7 100.500004: PERF_RECORD_SWITCH OUT preempt\n"
    "worker 7 [001] 101.250008000: PERF_RECORD_SWITCH_CPU_WIDE IN  prev "
    "pid/tid: 0/0\n"
    "worker 7 [001] 101.999999000: PERF_RECORD_SWITCH_CPU_WIDE OUT  next "
    "pid/tid: 8/9\n"
    ":-1 -1 [001] 102.000000000: PERF_RECORD_SWITCH_CPU_WIDE OUT  next "
    "pid/tid: 0/0\n";

std::vector<std::string> PerfTexts() {
  return {kSwitches, kSwitchRecords, absl::StrCat(kSwitches, kSwitchRecords)};
}

bool Merges(std::string_view recording, std::string_view switches) {
  test::WriteFile(Path("in.jfr"), recording);
  test::WriteFile(Path("sched.txt"), switches);
  return Succeeds(cli::kMerge, {Path("in.jfr"), "--perf", Path("sched.txt"),
                                "-o", Path("merged.jfr")});
}

// One stored entry, with no name, and the start of the directory.
std::string Zipped(const std::string& recording) {
  std::string header = std::string("PK\3\4").append(26, '\0');
  const auto size = static_cast<uint32_t>(recording.size());
  std::memcpy(&header[18], &size, sizeof size);
  return header + recording + "PK\1\2";
}

std::vector<std::string> Recordings() {
  Require(Merges(Recording(false), kSwitches), "the seeds merge");
  std::vector<std::string> seeds = {Recording(false), Recording(true),
                                    test::ReadFile(Path("merged.jfr")),
                                    Zipped(Recording(false))};
  // Mutation seldom finds the header's times among so much metadata.
  for (const size_t time_field : {32, 40, 48, 56}) {
    seeds.push_back(std::string(seeds[0]).replace(
        time_field, 8, "\x7F\xFF\xFF\xFF\xFF\xFF\xFF\xFF"));
  }
  return seeds;
}

// Each input is parsed. Few get a command too, which takes many times as long.
bool Read(std::string_view recording) {
  const std::string in = Path("in.jfr");
  test::WriteFile(in, recording);
  const size_t choice = std::hash<std::string_view>()(recording) % 128;
  if (choice == 0) Merges(recording, kSwitches);
  if (choice == 1) Succeeds(cli::kRepair, {in, "-o", Path("repaired.jfr")});
  if (!cli::ReadProfile(in).ok()) return false;
  if (choice == 2) Succeeds(cli::kReport, {in, "--json", "--lines"});
  if (choice == 3) Succeeds(cli::kReport, {in, "--callers", "*"});
  if (choice == 4)
    Succeeds(cli::kFlame, {in, "--minwidth=1", "-o", Path("a.html")});
  if (choice == 5) Succeeds(cli::kFlame, {in, "-o", Path("a.collapsed")});
  if (choice == 6) Succeeds(cli::kReport, {in});
  return true;
}

// An input is one recording, or two with the second after kSecondInput.
constexpr std::string_view kSecondInput = "\nand\n";

std::vector<std::string> RecordingsToRewrite() {
  test::AnyChunk chunk({test::AnyChunk::kEpoch, 5'000'000'000, 9, 1000}, 5);
  const uint64_t link = chunk.Struct("Link", {"int age TICKS", "*Link next"});
  chunk.Define(link, 1, {3, 2});
  chunk.Define(link, 2, {4, 1});
  chunk.Add(
      chunk.Event("jdk.ExecutionSample", {"*Link[] links", "String state"}),
      {2000, 2, 1, 2, "text"});
  const std::string unusual = chunk.Finish();
  std::vector<std::string> seeds = Recordings();
  seeds.push_back(unusual);
  seeds.push_back(absl::StrCat(seeds[0], kSecondInput, unusual));
  return seeds;
}

bool Rewrite(std::string_view input) {
  const std::vector<std::string_view> parts =
      absl::StrSplit(input, absl::MaxSplits(kSecondInput, 1));
  test::WriteFile(Path("a.jfr"), parts.front());
  test::WriteFile(Path("b.jfr"), parts.back());
  const std::string out = Path("out.jfr");
  const auto writes = [&](const cli::Command& command,
                          std::vector<std::string> words) {
    words.insert(words.end(), {Path("a.jfr"), "-o", out});
    if (!Succeeds(command, words)) return false;
    Require(Succeeds(cli::kCut, {out, "-o", Path("again.jfr")}),
            "what was rewritten can be rewritten");
    return true;
  };
  writes(cli::kCut, {"--from", "1s", "--to", "-1ms", "--events", "*Sample"});
  return writes(cli::kMerge, {Path("b.jfr")});
}

bool MergeText(std::string_view switches) {
  static const std::string kRecording = Recording(false);
  if (!Merges(kRecording, switches)) return false;
  Require(cli::ReadProfile(Path("merged.jfr")).ok(), "what merge wrote opens");
  return true;
}

}  // namespace

const Target kReader = {"reader", Recordings, Read};
const Target kRewriter = {"rewriter", RecordingsToRewrite, Rewrite};
const Target kPerfText = {"perf_text", PerfTexts, MergeText};

}  // namespace jfrw::fuzz
