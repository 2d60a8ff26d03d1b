// jfrw.JmhProfiler, in a real JMH.

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

ProcessResult RunJmh(const TempDir& dir, const std::string& jar,
                     std::vector<std::string> arguments) {
  std::string class_path = jar + ":" + Runfile("tests/java/benchmarks.jar");
  for (const char* name :
       {"apis/jmh-core", "hosts/commons-math3", "hosts/jopt-simple"}) {
    class_path += ":" + Runfile(absl::StrCat("../java_", name, ".jar"));
  }
  arguments.insert(
      arguments.begin(),
      {"-XX:TieredStopAtLevel=1", "-Djmh.ignoreLock=true",
       "-Djmh.blackhole.autoDetect=false", "-Djava.io.tmpdir=" + dir.Path(),
       "-cp", class_path, "org.openjdk.jmh.Main", "-foe", "true", "-wi", "1",
       "-w", "200ms", "-i", "2", "-r", "200ms"});
  return Run(JavaCommand(25, arguments), {.cwd = dir.Path()});
}

std::vector<std::string> FilesIn(const std::string& folder,
                                 const std::string& extension) {
  std::vector<std::string> paths;
  for (const fs::path& path : fs::directory_iterator(folder)) {
    if (path.extension() == extension) paths.push_back(path);
  }
  return paths;
}

TEST_CASE("each benchmark gets a recording and a flame graph of its forks") {
  const TempDir dir;
  fs::create_directories(dir.Path("tree/share/java"));
  fs::create_directories(dir.Path("tree/bin"));
  fs::copy_file(Runfile("java/jfrw.jar"), dir.Path("tree/share/java/jfrw.jar"));
  fs::create_symlink(Runfile("tools/cli/jfrw"), dir.Path("tree/bin/jfrw"));
  const ProcessResult run =
      RunJmh(dir, dir.Path("tree/share/java/jfrw.jar"),
             {"-wf", "1", "-f", "2", "-prof",
              "jfrw.JmhProfiler:interval=2ms; DIR = 100%"});
  INFO(Describe("JMH", run));
  REQUIRE(run.exit_code == 0);
  CHECK_THAT(run.out, !ContainsSubstring("System::load"));

  const std::vector<std::string> pages = FilesIn(dir.Path("100%"), ".html");
  CHECK(pages.size() == 2);
  for (const std::string& page : pages) {
    CHECK_THAT(run.out, ContainsSubstring(fs::path(page).filename()));
    CHECK(ReadFile(page).find("measuring") != std::string::npos);
  }
  const std::vector<std::string> files = FilesIn(dir.Path("100%"), ".jfr");
  REQUIRE(files.size() == 2);
  for (const Recording& recording : ReadAllWith(Reader::kJdk25, files)) {
    std::set<int64_t> workers;
    for (const ReadEvent& sample : recording.OfType("jdk.ExecutionSample")) {
      REQUIRE(!HasMethod(sample, "warmingUp"));
      if (HasMethod(sample, "measuring"))
        workers.insert(sample.thread.value_or(ReadThread{}).os_id);
    }
    CHECK(workers.size() == 2);  // Not that of the warm-up fork.
  }
}

TEST_CASE("without forks or the command, the recording is kept") {
  const TempDir dir;
  const ProcessResult run = RunJmh(
      dir, Runfile("java/jfrw.jar"),
      {"-f", "0", "-p", "text=x", "-prof", "jfrw.JmhProfiler:jfrw=./missing"});
  REQUIRE(run.exit_code == 0);
  CHECK_THAT(run.out,
             ContainsSubstring("No flame graph: cannot run ./missing"));
  CHECK(fs::exists(
      dir.Path("jfrw-results/bench.Benchmarks.work-Throughput-text-x.jfr")));
}

TEST_CASE("a mistake in the options ends the run before the warm-up") {
  const TempDir dir;
  const ProcessResult run =
      RunJmh(dir, Runfile("java/jfrw.jar"),
             {"-f", "0", "-prof", "jfrw.JmhProfiler:intervall=1ms"});
  CHECK(run.exit_code != 0);
  CHECK_THAT(run.out, ContainsSubstring("did you mean \"interval\"?"));
  CHECK_THAT(run.out, !ContainsSubstring("ops/s"));
}

}  // namespace
}  // namespace jfrw::test
