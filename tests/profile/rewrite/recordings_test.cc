// Rewrites what real writers record, and asks the JDK and JMC.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "clocks/clock.h"
#include "tests/profile/rewrite/same_values.h"
#include "tests/support/agreement.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/read/command.h"
#include "tests/workloads/java.h"

namespace jfrw::test {

namespace {

using absl::StrContains;

constexpr int64_t kMilli = 1'000'000;

std::string Path(std::string_view name) {
  static const TempDir dir;
  return dir.Path(name);
}

ProcessResult MustRun(const std::vector<std::string>& words) {
  ProcessResult result = Jfrw(words);
  INFO(result.err);
  REQUIRE(result.exit_code == 0);
  return result;
}

void RunVaried(int jdk, std::vector<std::string> flags) {
  flags.insert(flags.begin(), JdkTool(jdk, "java"));
  flags.insert(flags.end(),
               {"-cp", Runfile("tests/profile/rewrite/varied.jar"), "Varied"});
  RunOrThrow(flags, {.env = {"API_TOKEN=hunter2hunter2"}});
}

std::string JdkFlag(const std::string& path) {
  return "-XX:StartFlightRecording=settings=profile,path-to-gc-roots=true,"
         "filename=" +
         path;
}

// These are made on first use.
std::string FromJdk(int jdk) {
  std::string path = Path(absl::StrCat("jdk", jdk, ".jfr"));
  if (!std::filesystem::exists(path)) RunVaried(jdk, {JdkFlag(path)});
  return path;
}

std::string FromAsyncProfiler() {
  std::string path = Path("async.jfr");
  if (std::filesystem::exists(path)) return path;
  RunVaried(25, {absl::StrCat("-agentpath:", AsyncProfilerPath(),
                              "=start,event=ctimer,interval=3ms,alloc,lock,"
                              "wall=7ms,file=",
                              path)});
  return path;
}

std::string FromAgent() {
  std::string path = Path("agent.jfr");
  RunVaried(21, {AgentFlag("start,event=cpu,interval=5ms,file=" + path)});
  return path;
}

// JMC's events, in an order that does not depend on the file's.
std::vector<std::string> Lines(const Recording& recording) {
  std::vector<std::string> lines;
  for (const ReadEvent& event : recording.events) {
    std::string line = absl::StrCat(event.type, " ", event.start_nanos, " ",
                                    event.duration_nanos);
    for (const auto& [name, value] : event.fields) {
      // JMC has no text for some structs but the address of its own object.
      if (!StrContains(value, "org.openjdk.jmc") && !StrContains(value, ";@"))
        absl::StrAppend(&line, " ", name, "=", value);
    }
    lines.push_back(line);
  }
  std::ranges::sort(lines);
  return lines;
}

void CheckSameInJmc(const std::string& in, const std::string& out) {
  const std::vector<Recording> read = ReadAllWith(Reader::kJmc, {in, out});
  CHECK(FindDisagreement(read[0], read[1]).value_or("") == "");
  const std::vector<std::string> given = Lines(read[0]);
  const std::vector<std::string> written = Lines(read[1]);
  REQUIRE(given.size() == written.size());
  const auto [a, b] = std::ranges::mismatch(given, written);
  if (a != given.end()) CHECK(*a == *b);
}

std::map<std::string, std::string> Verdicts(const std::string& path) {
  std::map<std::string, std::string> verdicts;
  for (const auto& [rule, result] : JmcRules(path))
    verdicts[rule] = result.severity + " " + result.summary;
  return verdicts;
}

TEST_CASE("the JDK's recordings keep every value, and JMC's verdicts") {
  const int jdk = GENERATE(8, 11, 17, 21, 25);
  CAPTURE(jdk);
  const std::string in = FromJdk(jdk);
  const std::string out = Path("out.jfr");
  MustRun({"cut", in, "-o", out});
  CHECK(RequireSameValues(out, {in}) > 1000);
  CheckSameInJmc(in, out);
  CHECK(Verdicts(out) == Verdicts(in));
  CHECK(MustRun({"report", out}).out == MustRun({"report", in}).out);
}

TEST_CASE("async-profiler's recording keeps every value, and converts alike") {
  const std::string in = FromAsyncProfiler();
  const std::string out = Path("out.jfr");
  MustRun({"cut", in, "-o", out});
  CHECK(RequireSameValues(out, {in}) > 100);
  CheckSameInJmc(in, out);
  for (const char* const view : {"--cpu", "--wall", "--alloc"}) {
    const auto stacks = ConvertToCollapsed(in, {view, "--threads"});
    CHECK(!stacks.empty());
    CHECK(ConvertToCollapsed(out, {view, "--threads"}) == stacks);
  }
  CHECK(MustRun({"report", out}).out == MustRun({"report", in}).out);
}

TEST_CASE("the recordings of all writers merge into one that all can read") {
  const std::vector<std::string> inputs = {
      FromAsyncProfiler(), FromJdk(25), FromJdk(8), FromAgent(), FromJdk(17)};
  const std::string out = Path("all.jfr");
  std::vector<std::string> words = {"merge", "-o", out};
  words.insert(words.end(), inputs.begin(), inputs.end());
  CHECK(!StrContains(MustRun(words).err, "twice"));
  // JDK 8 gives a chunk's start in milliseconds, by way of a double.
  CHECK(RequireSameValues(out, inputs, 256) > 3000);
  // Only the converter takes these for samples.
  MustRun({"cut", out, "--drop", "WallClockSample", "-o", Path("out.jfr")});
  CHECK(ReadEverywhere(Path("out.jfr")).Count("jdk.JVMInformation") >=
        inputs.size());
}

TEST_CASE("a dropped secret is gone, and a range keeps JMC's rules working") {
  const std::string in = FromJdk(25);
  const std::string out = Path("out.jfr");
  REQUIRE(StrContains(ReadFile(in), "hunter2hunter2"));
  MustRun({"cut", in, "--from", "-250ms", "--to", "-5ms", "--drop",
           "InitialEnvironmentVariable", "-o", out});
  CHECK(!StrContains(ReadFile(out), "hunter2hunter2"));
  const Recording read = ReadWith(Reader::kJdk25, out);
  CHECK(read.Count("jdk.JVMInformation") == 1);
  CHECK(read.Count("jdk.InitialSystemProperty") > 0);
  const auto before = JmcRules(in);
  const auto after = JmcRules(out);
  for (const char* const rule : {"Options", "BytecodeVerification",
                                 "CompressedOops", "PasswordsInArguments"}) {
    CAPTURE(rule);
    CHECK(before.at(rule).severity != "NA");
    CHECK(after.at(rule).severity == before.at(rule).severity);
  }
}

TEST_CASE("merge says when two inputs sampled the same work") {
  const std::string ours = Path("ours.jfr");
  const std::string jdk = Path("beside.jfr");
  RunVaried(25, {JdkFlag(jdk),
                 AgentFlag("start,event=cpu,interval=5ms,file=" + ours)});
  const std::string out = Path("out.jfr");
  CHECK(StrContains(MustRun({"merge", ours, jdk, "-o", out}).err,
                    "--drop jdk.ExecutionSample"));

  // With that remedy, the report has our samples at our interval.
  MustRun(
      {"cut", jdk, "--drop", "jdk.ExecutionSample", "-o", Path("rest.jfr")});
  CHECK(!StrContains(MustRun({"merge", Path("rest.jfr"), ours, "-o", out}).err,
                     "twice"));
  const auto cpu_tables = [](const std::string& path) {
    const std::string report = MustRun({"report", path}).out;
    const size_t start = report.find("Hot methods, self");
    return report.substr(start, report.find("\n\n", start) - start);
  };
  CHECK(cpu_tables(out) == cpu_tables(ours));
}

TEST_CASE("a collection falls between our samples, over many chunks") {
  const std::string clock = GENERATE("monotonic", "tsc");
  CAPTURE(clock);
  if (const auto usable = Clock::Named(clock); !usable.ok())
    SKIP(usable.status().message());
  const std::string ours = Path("phases.jfr");
  const std::string jdk = Path("collections.jfr");
  RunOrThrow({JdkTool(25, "java"), "-Xms256m", "-XX:+UseSerialGC",
              AgentFlag(absl::StrCat(
                  "start,event=cpu,interval=1ms,chunksize=4k,flush=100ms,",
                  "clock=", clock, ",file=", ours)),
              "-cp", Runfile("tests/profile/rewrite/phases.jar"), "Phases",
              jdk});
  const std::string out = Path("out.jfr");
  MustRun({"merge", jdk, ours, "-o", out});
  CHECK(!StrContains(RunJfr(25, {"summary", ours}).out, "Chunks: 1\n"));

  for (const Reader reader : {Reader::kJdk17, Reader::kJdk25, Reader::kJmc}) {
    const Recording read = ReadWith(reader, out);
    const std::vector<ReadEvent> collections = read.OfType("jdk.SystemGC");
    REQUIRE(collections.size() == 60);
    int placed = 0;
    for (const ReadEvent& sample : read.OfType("jdk.ExecutionSample")) {
      const bool is_odd = HasMethod(sample, "odd");
      if (!is_odd && !HasMethod(sample, "even")) continue;
      // Some phase of its kind holds the sample, give or take a millisecond.
      bool fits = false;
      for (size_t i = is_odd ? 1 : 0; i < collections.size(); i += 2) {
        const int64_t begin = i == 0 ? 0
                                     : collections[i - 1].start_nanos +
                                           collections[i - 1].duration_nanos;
        fits |= sample.start_nanos >= begin - kMilli &&
                sample.start_nanos <= collections[i].start_nanos + kMilli;
      }
      REQUIRE(fits);
      REQUIRE(sample.thread == collections[0].thread);
      ++placed;
    }
    CHECK(placed > 200);
  }
}

}  // namespace

}  // namespace jfrw::test
