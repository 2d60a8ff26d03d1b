#include <algorithm>
#include <csignal>
#include <filesystem>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "jfr_format/reader/stable_name.h"
#include "profile/profile.h"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/read/command.h"
#include "tests/workloads/java.h"
#include "tools/cli/read_profile.h"

namespace jfrw::cli {
namespace {

using Catch::Matchers::ContainsSubstring;
using profile::Profile;
using test::Jfrw;
using Counts = std::map<std::string, uint64_t>;

std::string Path(std::string_view name) {
  static const test::TempDir dir;
  return dir.Path(name);
}

std::vector<std::string> Workload(std::vector<std::string> flags) {
  flags.insert(flags.begin(), test::JdkTool(25, "java"));
  flags.insert(
      flags.end(),
      {"-Xlog:jfr+startup=off", "-cp",
       test::Runfile("tests/tools/cli/read/contended.jar"), "Contended"});
  return flags;
}

std::vector<std::string> JdkFlags(const std::string& path) {
  return {"-XX:FlightRecorderOptions:repository=" + path + ".repository",
          "-XX:StartFlightRecording:settings=profile,filename=" + path};
}

std::vector<std::string> FlagsFor(const std::string& name) {
  if (name == "jdk.jfr") return JdkFlags(Path(name));
  const std::string options =
      "start,interval=10ms,lock=1ms,file=" + Path(name) + ",event=";
  if (name != "async.jfr")
    return {test::AgentFlag(options + "cpu,flush=100ms")};
  return {"-agentpath:" + test::AsyncProfilerPath() + "=" + options + "ctimer"};
}

// Made on first use, by the writer that the name says.
std::string Recorded(const std::string& name) {
  if (!std::filesystem::exists(Path(name))) {
    const test::ProcessResult result = test::Run(Workload(FlagsFor(name)));
    INFO(test::Describe(name, result));
    REQUIRE(result.exit_code == 0);
  }
  return Path(name);
}

const Profile::View& ViewOf(const Profile& profile, std::string_view name) {
  return *std::ranges::find(profile.views, name, &Profile::View::name);
}

bool HasLock(const Profile& profile, std::string_view name) {
  return std::ranges::any_of(
      ViewOf(profile, "lock").by_group,
      [&](const auto& lock) { return profile.names[lock.first] == name; });
}

Profile Read(const std::string& path) {
  absl::StatusOr<Profile> profile = ReadProfile(path);
  INFO(profile.status());
  REQUIRE(profile.ok());
  return *std::move(profile);
}

// Reads `path` as we do and `plain` as the JDK does.
Profile ReadLikeTheJdk(const std::string& path, const std::string& plain) {
  Counts types;
  Counts stacks;
  for (const auto& event : test::ReadWith(test::Reader::kJdk25, plain).events) {
    ++types[event.type];
    if (event.type != "jdk.ExecutionSample") continue;
    std::string stack;
    for (const test::ReadFrame& frame : event.stack) {
      if (frame.type != "C++" && frame.descriptor != "()L;" &&
          !frame.class_name.empty()) {
        stack += absl::StrReplaceAll(format::StableName(frame.class_name),
                                     {{"/", "."}}) +
                 ".";
      }
      stack += frame.method + ";";
    }
    ++stacks[stack];
  }
  Profile profile = Read(path);
  Counts our_stacks;
  for (const auto& [index, weight] : ViewOf(profile, "cpu").by_stack) {
    std::string stack;
    for (const uint32_t frame : profile.stacks[index].frames)
      stack += profile.FullName(profile.MethodOf(frame)) + ";";
    our_stacks[stack] += weight.count;
  }
  CHECK(profile.event_counts == types);
  CHECK(our_stacks == stacks);
  return profile;
}

// Returns what the command said. It must write "repaired.jfr".
std::string Repair(const std::string& bytes) {
  test::WriteFile(Path("torn.jfr"), bytes);
  const auto result =
      Jfrw({"repair", Path("torn.jfr"), "-o", Path("repaired.jfr")});
  INFO(result.err);
  REQUIRE(result.exit_code == 0);
  CHECK((test::ReadFile(Path("torn.jfr")) == bytes));
  return result.err;
}

TEST_CASE("Every writer's events and stacks are counted as the JDK does") {
  const std::string name =
      GENERATE("ours.jfr", "ours.jfr.zst", "jdk.jfr", "async.jfr");
  CAPTURE(name);
  const std::string path = Recorded(name);
  std::string plain = path;
  if (name.ends_with(".zst")) {
    Repair(test::ReadFile(path));
    plain = Path("repaired.jfr");
  }
  const Profile profile = ReadLikeTheJdk(path, plain);
  const profile::Weight cpu = ViewOf(profile, "cpu").total;
  REQUIRE(cpu.count > 0);
  CHECK(cpu.nanos >= cpu.count * 10'000'000);
  CHECK(HasLock(profile, "Contended$Gate"));

  const auto report = Jfrw({"report", "-n", "1000", path});
  CHECK(report.exit_code == 0);
  CHECK_THAT(report.out, ContainsSubstring("  Contended.spin\n") &&
                             ContainsSubstring("wanted in Contended.enter") &&
                             ContainsSubstring("wanted in Contended.take") &&
                             !ContainsSubstring("ConditionObject\n"));
  if (name != "async.jfr")
    CHECK_THAT(report.out, ContainsSubstring("held by main"));
  if (name.starts_with("ours"))
    CHECK_THAT(report.out, ContainsSubstring("Clock:    monotonic"));
}

TEST_CASE("A report escapes names, and lists the events when none match") {
  const std::string bytes = test::ReadFile(Recorded("ours.jfr"));
  test::WriteFile(Path("edited.jfr"),
                  absl::StrReplaceAll(bytes, {{"waiter", "w\x1B[2J\n"}}));
  CHECK_THAT(Jfrw({"report", Path("edited.jfr")}).out,
             ContainsSubstring("[2J") && !ContainsSubstring("\x1B"));
  test::WriteFile(Path("edited.jfr"),
                  absl::StrReplaceAll(bytes, {{"jdk.", "abc."}}));
  CHECK_THAT(Jfrw({"report", Path("edited.jfr")}).out,
             ContainsSubstring("No CPU samples") &&
                 ContainsSubstring("abc.ExecutionSample ("));
}

TEST_CASE("A killed JDK's chunk opens after repair, even if it is cut off") {
  std::vector<std::string> command = Workload(JdkFlags(Path("killed")));
  command.emplace_back("wait");
  test::Process jvm(command);
  while (jvm.ReadLine() != "done") {
  }
  std::string chunk;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(
           Path("killed.repository"))) {
    if (entry.path().extension() == ".jfr") chunk = entry.path();
  }
  // The state byte counts flushes. Three more cover all that the workload did.
  const auto flushes = [&] { return int8_t(test::ReadFile(chunk).at(64)); };
  const absl::Time deadline = absl::Now() + absl::Minutes(1);
  int8_t before = -1;
  while (before < 0) before = flushes();
  while (flushes() < before + 3 && absl::Now() < deadline)
    absl::SleepFor(absl::Milliseconds(50));
  jvm.Kill(SIGKILL);
  jvm.Wait();
  const std::string bytes = test::ReadFile(chunk);
  const std::string repaired = Path("repaired.jfr");

  CHECK_THAT(Repair(bytes), ContainsSubstring("as finished"));
  CHECK(HasLock(ReadLikeTheJdk(repaired, repaired), "Contended$Gate"));

  const size_t flushed = std::filesystem::file_size(repaired);
  CHECK_THAT(Repair(bytes.substr(0, flushed - 1)),
             ContainsSubstring("up to its last flush"));
  CHECK(HasLock(ReadLikeTheJdk(repaired, repaired), "Contended$Gate"));
  CHECK_THAT(test::RunJfr(25, {"view", "hot-methods", repaired}).out,
             ContainsSubstring("Contended.spin"));
}

TEST_CASE("Repair keeps the whole chunks around damage, byte for byte") {
  const std::string whole = test::ReadFile(Recorded("jdk.jfr"));
  std::string broken = test::ReadFile(Recorded("async.jfr"));
  broken.replace(68, 100, 100, '\xFF');
  const std::string torn = whole + broken + whole + whole.substr(0, 500);
  CHECK_THAT(
      Repair(torn),
      ContainsSubstring(absl::StrCat("dropped from offset ", whole.size())) &&
          ContainsSubstring(absl::StrCat("dropped from offset ",
                                         torn.size() - 500, " to the end")));
  CHECK((test::ReadFile(Path("repaired.jfr")) == whole + whole));
  const auto report = Jfrw({"report", Path("torn.jfr")});
  CHECK(report.exit_code == 3);
  CHECK_THAT(report.err, ContainsSubstring("damaged at offset"));
}

TEST_CASE("Repair refuses to replace its input or to write nothing") {
  const std::string path = Path("short.jfr");
  test::WriteFile(path, test::ReadFile(Recorded("ours.jfr")).substr(0, 100));
  CHECK(Jfrw({"repair", path, "-o", path}).exit_code == 2);
  CHECK(Jfrw({"repair", path, "-o", Path("none.jfr")}).exit_code == 3);
  CHECK(!std::filesystem::exists(Path("none.jfr")));
  CHECK(std::filesystem::file_size(path) == 100);
}

TEST_CASE("A corrupted file gives a result or an error with an offset") {
  const std::string name =
      GENERATE("ours.jfr", "ours.jfr.zst", "jdk.jfr", "async.jfr");
  const std::string intact = test::ReadFile(Recorded(name));
  const std::string path = Path("corrupt.jfr");
  int errors = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(name, seed);
    std::mt19937 random(seed);
    std::string bytes = intact;
    const size_t reach = seed % 4 == 0 ? 68 : bytes.size();
    for (unsigned i = 0; i <= seed % 7; ++i)
      bytes[random() % reach] = static_cast<char>(random());
    if (seed % 5 == 0) bytes.resize(random() % bytes.size());
    test::WriteFile(path, bytes);
    const absl::Status status = ReadProfile(path).status();
    if (!status.ok()) {
      ++errors;
      CHECK_THAT(status.ToString(), ContainsSubstring("DATA_LOSS") &&
                                        ContainsSubstring("at offset"));
    }
    if (seed % 10 != 0) continue;
    const int exit_code =
        Jfrw({"repair", path, "-o", Path("repaired.jfr")}).exit_code;
    CHECK((exit_code == 0 || exit_code == 3));
    if (exit_code == 0) Read(Path("repaired.jfr"));
  }
  CHECK(errors > 0);
}

}  // namespace
}  // namespace jfrw::cli
