// nativemem in JVMs.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/record/harness.h"
#include "tests/tools/preload/malloc/sites.h"

namespace jfrw::test {
namespace {

using absl::StrContains;
using Catch::Matchers::WithinRel;

Words Java(int jdk, const Words& arguments) {
  const std::string here = "tests/tools/preload/malloc/";
  return Join(
      {JdkTool(jdk, "java"), "-Dnatives=" + Runfile(here + "libnatives.so"),
       "-cp",
       absl::StrCat(Runfile(here + "users.jar"), ":",
                    Runfile(here + "server.jar"), ":",
                    Runfile("../java_hosts/tomcat-annotations-api.jar"), ":",
                    Runfile("../java_hosts/tomcat-embed-core.jar"))},
      arguments);
}

// "leaf;...;root;".
std::string PathOf(const ReadEvent& event) {
  std::string path;
  for (const ReadFrame& frame : event.stack) path += frame.method + ";";
  return path;
}

TEST_CASE("a JVM's native memory has Java frames above the native ones") {
  const TempDir dir;
  const std::vector<int> jdks = {8, 11, 17, 21, 25};
  Words files;
  Words outputs;
  for (const int jdk : jdks) {
    files.push_back(dir.Path(absl::StrCat(jdk, ".jfr")));
    outputs.push_back(Expect(0, Join({"record", "--nativemem=64k", "-e", "cpu",
                                      "-f", files.back(), "--"},
                                     Java(jdk, {"-Xbatch", "NativeUser"}))));
  }
  const std::vector<Recording> recordings = ReadAllWith(Reader::kJdk25, files);
  for (size_t i = 0; i < jdks.size(); ++i) {
    CAPTURE(jdks[i]);
    Sites sites = SitesIn(recordings[i], "site");
    // The standard error is 1.7%.
    const auto leaked = static_cast<double>(Reported(outputs[i], "leaked"));
    CHECK_THAT(sites["siteJni"].unfreed, WithinRel(leaked, 0.1));
    CHECK_THAT(sites["siteJni"].allocated, WithinRel(2 * leaked, 0.1));
    // These blocks are all samples. Loading classes adds a little.
    const auto kept = static_cast<double>(Reported(outputs[i], "kept"));
    CHECK_THAT(sites["siteUnsafe"].unfreed, WithinRel(kept, 0.05));
    CHECK_THAT(sites["siteUnsafe"].allocated, WithinRel(2 * kept, 0.05));
    CHECK(sites["siteTailCall"].unfreed >= 4 << 20);

    int in_zlib = 0;
    int in_jvm_threads = 0;
    for (const ReadEvent& event : recordings[i].OfType("profiler.Malloc")) {
      const std::string path = PathOf(event);
      const ReadThread& thread = event.thread.value();
      CAPTURE(path);
      CHECK_FALSE(StrContains(event.stack.at(0).class_name, "libjfrw"));
      CHECK_FALSE(thread.os_name.starts_with("jfrw-"));
      if (StrContains(path, "CopyHeader")) {
        CHECK(path.starts_with("CopyHeader;Java_Natives_leak;leak;siteJni;"));
        CHECK(thread.java_name == "a thread with a long name");
      }
      in_zlib +=
          StrContains(path, "Inflater_init;init;<init>;<init>;siteInflater;");
      in_jvm_threads +=
          StrContains(path, "CompileBroker::compiler_thread_loop");
    }
    CHECK(in_zlib > 30);        // Some 100 are expected.
    CHECK(in_jvm_threads > 0);  // 25 or more are.
    CHECK(recordings[i].Count("jdk.ExecutionSample") +
              recordings[i].Count("jdk.CPUTimeSamplesLost") >
          0);
  }
}

TEST_CASE("the agent takes and withdraws the hook while threads allocate") {
  const TempDir dir;
  Process jvm(Java(21, {"NativeUser", "churn"}),
              {.env = {"LD_PRELOAD=" +
                       Runfile("tools/preload/malloc/libjfrw_malloc.so")}});
  REQUIRE(jvm.ReadLine() == "ready");
  const std::string pid = std::to_string(jvm.pid());
  Words files;
  for (int round = 0; round < 6; ++round) {
    files.push_back(dir.Path(absl::StrCat(round, ".jfr")));
    Expect(0, {"start", "--nativemem=128k", "-f", files.back(), pid});
    jvm.WriteLine("");
    REQUIRE(jvm.ReadLine() == "done");
    Expect(0, {"stop", pid});
  }
  CHECK(jvm.Wait().exit_code == 0);
  for (const Recording& recording : ReadAllWith(Reader::kJdk25, files)) {
    Sites sites = SitesIn(recording, "site");
    CHECK(sites["siteTailCall"].unfreed / (4 << 20) == 1);
    // Each thread may hold a block at the end, and link the method.
    CHECK(sites["siteChurn"].unfreed < 2 << 20);
  }
}

TEST_CASE("a JVM without the library refuses, and keeps the output") {
  const TempDir dir;
  Console jvm(17);
  const std::string file = dir.Path("a.jfr");
  Expect(0, {"start", "-f", file, jvm.pid});
  Expect(0, {"stop", jvm.pid});
  const std::string earlier = ReadFile(file);
  CHECK(StrContains(Expect(1, {"start", "--nativemem", "-f", file, jvm.pid}),
                    "jfrw record --nativemem -- java"));
  CHECK(List(dir.Path()) == Names{"a.jfr"});
  CHECK(ReadFile(file) == earlier);
}

TEST_CASE("a JNI leak in Tomcat is the first row of the report") {
  const TempDir dir;
  const std::string file = dir.Path("a.jfr");
  Expect(0, Join({"record", "--nativemem", "-f", file, "--"},
                 Java(25, {"LeakyServer", dir.Path("tomcat")})));
  const std::string report = Expect(0, {"report", file});
  CAPTURE(report);
  const size_t table = report.find("Unfreed native memory, by site");
  REQUIRE(table != std::string::npos);
  const Words lines = absl::StrSplit(report.substr(table), '\n');
  const auto row = std::ranges::find_if(
      lines, [](const std::string& line) { return StrContains(line, '%'); });
  REQUIRE(row != lines.end());
  CHECK(StrContains(*row, "CopyHeader"));
  CHECK(StrContains(*row, "Natives.leak"));
}

}  // namespace
}  // namespace jfrw::test
