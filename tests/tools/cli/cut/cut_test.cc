#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "tests/profile/rewrite/any_chunk.h"
#include "tests/profile/rewrite/same_values.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/read/command.h"

namespace jfrw::test {

namespace {

using absl::StrContains;
using Words = std::vector<std::string>;

constexpr int64_t kSecond = AnyChunk::kSecond;
constexpr int64_t kEpoch = AnyChunk::kEpoch;  // 2023-11-14 22:13:20 UTC.

struct Files {
  explicit Files(const std::string& recording) { WriteFile(in, recording); }

  ProcessResult Cut(const Words& flags) const {
    const std::string before = ReadFile(in);
    Words command = {Runfile("tools/cli/jfrw"), "cut", in, "-o", out};
    command.insert(command.end(), flags.begin(), flags.end());
    std::filesystem::remove(out);
    ProcessResult result = Run(command, {.env = {"TZ=UTC"}});
    UNSCOPED_INFO(result.err);
    REQUIRE((ReadFile(in) == before));
    REQUIRE(std::filesystem::exists(out) == (result.exit_code == 0));
    return result;
  }

  void CheckRefused(const Words& flags, int status,
                    std::string_view words) const {
    const ProcessResult result = Cut(flags);
    INFO(result.err);
    CHECK(result.exit_code == status);
    CHECK(StrContains(result.err, words));
  }

  std::string Report() const { return Jfrw({"report", out}).out; }

  TempDir dir;
  std::string in = dir.Path("in.jfr");
  std::string out = dir.Path("out.jfr");
};

// Four chunks of 10 s with a tick each second. As with async-profiler, only the
// first describes the recording.
std::string FortySeconds() {
  std::string bytes;
  for (int64_t start = 0; start < 40; start += 10) {
    AnyChunk chunk({kEpoch + start * kSecond, 10 * kSecond, start, 1});
    const uint64_t tick = chunk.Event("app.Tick", {"String text"});
    const uint64_t wait = chunk.Event("app.net.Wait", {"long duration TICKS"});
    const uint64_t system =
        chunk.Event("jdk.OSInformation", {"String osVersion"});
    const uint64_t setting = chunk.Event(
        "jdk.ActiveSetting", {"long id", "String name", "String value"});
    chunk.Event("app.Never", {});
    for (int64_t at = start; at < start + 10; ++at)
      chunk.Add(tick, {at, absl::StrCat("tick-", at, ".")});
    if (start == 30) chunk.Add(wait, {12, 25});
    if (start == 0) {
      chunk.Add(system, {0, "Linux"});
      for (const int64_t at : {0, 3, 6, 9}) {
        chunk.Add(setting, {at, static_cast<int64_t>(tick), "period",
                            absl::StrCat(at, " s")});
      }
    }
    bytes += chunk.Finish();
  }
  return bytes;
}

// "SECOND:VALUE" for each event of `type`.
std::string Seconds(const Recording& recording, std::string_view type,
                    std::string_view field = "") {
  std::string text;
  for (const ReadEvent& event : recording.OfType(type)) {
    absl::StrAppend(&text, text.empty() ? "" : " ",
                    (event.start_nanos - kEpoch + kSecond / 2) / kSecond);
    if (!field.empty()) absl::StrAppend(&text, ":", event.Text(field));
  }
  return text;
}

TEST_CASE("a range keeps what overlaps it and what describes the recording") {
  const Files files(FortySeconds());
  REQUIRE(files.Cut({"--from", "18s", "--to", "22s"}).exit_code == 0);
  for (const Reader reader : {Reader::kJdk17, Reader::kJdk25, Reader::kJmc}) {
    const Recording read = ReadWith(reader, files.out);
    CHECK(Seconds(read, "app.Tick") == "18 19 20 21");
    CHECK(Seconds(read, "app.net.Wait") == "12");
    CHECK(Seconds(read, "jdk.OSInformation") == "18");
    CHECK(Seconds(read, "jdk.ActiveSetting", "value") == "18:9 s");
  }
  CHECK(
      StrContains(files.Report(), "Recorded: 4.00 s from 2023-11-14 22:13:38"));
  const std::string bytes = ReadFile(files.out);
  CHECK(!StrContains(bytes, "tick-17."));

  for (const Words& same :
       {Words{"--from", "-22s", "--to=-0.3 min"},
        Words{"--FROM", "22:13:38", "--to", "2023-11-15T00:13:42+02:00"}}) {
    REQUIRE(files.Cut(same).exit_code == 0);
    CHECK((ReadFile(files.out) == bytes));
  }

  REQUIRE(files.Cut({"--from", "4s", "--to", "8s"}).exit_code == 0);
  CHECK(Seconds(ReadWith(Reader::kJdk25, files.out), "jdk.ActiveSetting",
                "value") == "4:3 s 6:6 s");
}

TEST_CASE("patterns choose types as jfr print's do") {
  const Files files(FortySeconds());
  const auto kept = [&](const Words& flags) {
    const std::string err = files.Cut(flags).err;
    const size_t start = err.rfind("kept ") + 5;
    return err.substr(start, err.find(' ', start) - start);
  };
  // Of 40 ticks, a wait, the system's name and four settings.
  CHECK(kept({"--drop", "app.Tick"}) == "6");
  CHECK(kept({"--drop", " TICK , w?it,"}) == "5");
  CHECK(kept({"--drop", "app.*", "--drop", "OS*"}) == "4");
  CHECK(kept({"--events", "Wait"}) == "5");
  CHECK(kept({"--events", "app.*", "--drop", "Tick ActiveSetting"}) == "1");
  CHECK(ReadWith(Reader::kJdk25, files.out).events.at(0).type ==
        "app.net.Wait");
  CHECK(!StrContains(ReadFile(files.out), "tick-"));
  CHECK(kept({"--drop", "*"}) == "0");
  CHECK(ReadWith(Reader::kJdk25, files.out).events.empty());
  CHECK(StrContains(files.Cut({"--drop", "Never"}).err, "have no events"));
}

TEST_CASE("a mistake is refused with what there is, and nothing is written") {
  const std::string recording = FortySeconds();
  const Files files(recording);
  files.CheckRefused({"--drop", "Tick,Tock"}, 1, "has app.Tick (40)");
  files.CheckRefused({"--events", "Inform"}, 1,
                     "part of jdk.OSInformation (1)");
  files.CheckRefused({"--drop", ","}, 2, "--drop needs a value");
  files.CheckRefused({"--from", "10"}, 2, "is not a time");
  files.CheckRefused({"--from", "9s", "--to", "9s"}, 2, "must be before");
  files.CheckRefused({"--from", "1min"}, 1, "runs from 2023-11-14T22:13:20");
  files.CheckRefused({"--form", "1s"}, 2, "unknown flag");
  files.CheckRefused({"other.jfr"}, 2, "only one recording");
  CHECK(
      StrContains(Jfrw({"cut", files.in, "-o", files.in}).err, "is an input"));
  CHECK(StrContains(Jfrw({"cut", "/dev/null", "-o", files.out}).err,
                    "regular file"));
  CHECK(StrContains(Jfrw({"merge", files.in, files.in, "-o", files.out}).err,
                    "given twice"));

  Files("").CheckRefused({}, 3, "empty");
  Files(recording.substr(0, recording.size() - 5))
      .CheckRefused({}, 3, "ends inside");
  Files(std::string(recording).replace(4, 4, "\0\0\0\x09", 4))
      .CheckRefused({}, 1, "format 0.9");
  // This is found only after the good chunks have been written.
  AnyChunk torn;
  torn.Add(torn.Event("t.Event", {"long a", "long b"}), {1, 2});
  const Files damaged(recording + torn.Finish());
  damaged.CheckRefused({}, 3, "is damaged at offset");
  WriteFile(files.out, recording);
  CHECK(Jfrw({"merge", files.in, damaged.in, "-o", files.out}).exit_code == 3);
  CHECK((ReadFile(files.out) == recording));
}

// In chunks that are larger than the rewriter holds for a plain file.
void Record(RecorderOptions options) {
  options.chunk_size = 400 << 10;
  options.output_timeout = std::chrono::minutes(1);
  const auto recorder = Must(Recorder::Start(WithNumberResolver(options)));
  const auto event = Must(recorder->Declare<std::string_view>(
      {.name = "t.Text", .stack = true}, {"text"}));
  for (uint64_t i = 0; i < 100; ++i) {
    const Frame stack[] = {{i % 7, 1}, {9, 2}};
    REQUIRE(event.CommitWith({.stack = stack}, std::string(10'000, 'x')));
    Must(recorder->Flush());
  }
  Must(recorder->Stop());
}

TEST_CASE("a repository or a compressed file is an input, and zstd an output") {
  const TempDir dir;
  Record({.output = RepositoryOutput{dir.Path("repository")}});
  std::set<std::filesystem::path> chunks;
  for (const auto& entry :
       std::filesystem::directory_iterator(dir.Path("repository"))) {
    if (entry.path().extension() == ".jfr") chunks.insert(entry.path());
  }
  REQUIRE(chunks.size() > 1);
  std::string joined;
  for (const auto& chunk : chunks) joined += ReadFile(chunk);
  WriteFile(dir.Path("joined.jfr"), joined);

  const std::string out = dir.Path("out.jfr");
  const std::string compressed = dir.Path("out.jfr.zst");
  REQUIRE(Jfrw({"cut", dir.Path("repository"), "-o", compressed}).exit_code ==
          0);
  CHECK(ReadFile(compressed).starts_with("\x28\xB5\x2F\xFD"));
  REQUIRE(Jfrw({"cut", compressed, "-o", out}).exit_code == 0);
  CHECK(RequireSameValues(out, {dir.Path("joined.jfr")}) > 100);
  CHECK(ReadEverywhere(out).Count("t.Text") == 100);
  CHECK(Jfrw({"report", out}).out ==
        Jfrw({"report", dir.Path("joined.jfr")}).out);

  // Without its last file, the repository is of a recording that never stopped.
  std::filesystem::remove(*chunks.rbegin());
  REQUIRE(Jfrw({"cut", dir.Path("repository"), "-o", out}).exit_code == 0);
  CHECK(StrContains(Jfrw({"report", out}).out, "cut short"));
  CHECK(StrContains(
      Jfrw({"cut", dir.Path("repository"), "-o", dir.Path("repository/x.jfr")})
          .err,
      "inside the input"));
}

TEST_CASE("the report of a cut has the interval, the losses and the lost end") {
  std::atomic<int64_t> now = 100 * kSecond;
  const auto read = [](void* context) noexcept {
    return static_cast<std::atomic<int64_t>*>(context)->load();
  };
  RecorderOptions options = WithNumberResolver();
  options.clock = Must(Clock::Custom("test", read, &now, kSecond));
  options.chunk_size = kMinChunkSize;
  TestRecorder recorder(options);
  const auto samples = recorder.DeclareSamples();
  Must(samples.SetSetting("period", "250 ms"));
  const auto lost =
      Must(recorder->DeclareStandard<int32_t>("jdk.CPUTimeSamplesLost"));
  const Frame stack[] = {{1, 1}};
  for (int second = 0; second < 30; ++second, now += kSecond) {
    if (second % 10 == 9) recorder.Rotate();
    samples.CommitWith({.stack = stack}, ThreadState::kRunnable);
    if (second == 2 || second == 15) lost.Commit(second);
  }
  Must(recorder->Flush());
  const Files files(ReadFile(recorder.Snapshot()));

  REQUIRE(files
              .Cut({"--from", "11.5s", "--to", "23.5s", "--events",
                    "ExecutionSample"})
              .exit_code == 0);
  CHECK(ReadEverywhere(files.out).Count("jdk.ExecutionSample") == 12);
  const std::string report = files.Report();
  INFO(report);
  CHECK(StrContains(report, "Recorded: 12.00 s"));
  CHECK(StrContains(report, "Clock:    test"));
  CHECK(StrContains(report, "3.00 s"));
  CHECK(StrContains(report, "Lost:     15 CPU samples\n"));

  CHECK(StrContains(files.Cut({"--from", "11.5s"}).err, "cut short"));
  CHECK(StrContains(files.Report(), "cut short"));
  CHECK(ReadEverywhere(files.out).Count("jdk.ExecutionSample") == 18);
  // It shows in a merge too, wherever that input comes.
  const Files finished(FortySeconds());
  REQUIRE(Jfrw({"merge", files.in, finished.in, "-o", files.out}).exit_code ==
          0);
  CHECK(StrContains(files.Report(), "cut short"));
}

TEST_CASE(
    "--drop takes one of the JDK's types that the file lacks, and no "
    "misspelling of it") {
  const Files files(FortySeconds());
  CHECK(files.Cut({"--drop", "JavaAgent"}).exit_code == 0);
  CHECK(files.Cut({"--drop", "JavaAgnet"}).exit_code != 0);
}

}  // namespace

}  // namespace jfrw::test
