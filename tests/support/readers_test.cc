// Tries the harness on a recording that the JDK itself wrote.

#include "tests/support/readers.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cstdint>
#include <string>

#include "tests/support/files.h"
#include "tests/support/jdks.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::string_literals;

const std::string& Reference() {
  static const TempDir kDir;
  static const std::string kPath = [] {
    std::string path = kDir.Path("reference.jfr");
    const ProcessResult result =
        Run({JdkTool(17, "java"), "-cp",
             Runfile("tests/support/reference_recording.jar"),
             "jfrw.support.ReferenceRecording", path});
    INFO(result.err);
    REQUIRE(result.exit_code == 0);
    return path;
  }();
  return kPath;
}

void CheckContents(const Recording& recording) {
  CHECK(recording.Count("jdk.ExecutionSample") > 0);
  REQUIRE(recording.Count("test.Values") == 3);
  const ReadEvent event = recording.OfType("test.Values")[0];
  CHECK(event.start_nanos > 1'600'000'000'000'000'000);
  CHECK(event.duration_nanos >= 19'000'000);
  CHECK(event.Int("number") == INT64_MIN + 1);
  CHECK(event.Int("unsigned") == UINT32_MAX);
  CHECK(event.Double("ratio") == 0.25);
  CHECK(event.Text("flag") == "true");
  CHECK(event.Text("text") == "a\0b\n\u00e9\U0001F600"s);
  CHECK(event.Text("absent") == "<null>");
  CHECK(event.Text("type") == "java.lang.String");
  CHECK(event.Text("owner") == "worker");
  CHECK_THROWS_WITH(event.Text("nope"), ContainsSubstring("no field 'nope'"));
  CHECK_THROWS_WITH(event.Int("ratio"), ContainsSubstring("no integer"));

  const ReadThread thread = event.thread.value_or(ReadThread{});
  CHECK(thread.java_name == "worker");
  CHECK(thread.os_id > 0);
  CHECK(thread.java_id > 0);

  const ReadFrame& leaf = event.stack.front();
  CHECK(leaf.class_name == "jfrw.support.ReferenceRecording");
  CHECK(leaf.method == "work");
  CHECK(leaf.descriptor == "()V");
  CHECK(leaf.type == "Interpreted");
  CHECK(leaf.line > 0);
  CHECK(event.stack.back().class_name == "java.lang.Thread");
  CHECK_FALSE(event.truncated);
}

TEST_CASE("all readers agree on the JDK's own recording") {
  const Recording recording = ReadEverywhere(Reference());
  CheckContents(recording);
  const ReadEvent event = recording.OfType("test.Values").at(0);
  CHECK(std::ranges::any_of(event.stack, &ReadFrame::hidden));
  CHECK(event.Int("startTime") < event.start_nanos / 2);  // Raw ticks.

  int64_t in_burn = 0;
  for (const auto& [stack, count] :
       ConvertToCollapsed(Reference(), {"--dot"})) {
    if (stack.find("support.ReferenceRecording.burn") != std::string::npos) {
      in_burn += count;
    }
  }
  CHECK(in_burn > 0);
  CHECK(in_burn == std::ranges::count_if(recording.events, [](const auto& e) {
          return !e.stack.empty() && e.stack[0].method == "burn";
        }));
}

TEST_CASE("each reader gives every file in full") {
  for (const Reader reader : {Reader::kJdk17, Reader::kJmc}) {
    CAPTURE(reader);
    const auto recordings = ReadAllWith(reader, {Reference(), Reference()});
    REQUIRE(recordings.size() == 2);
    for (const Recording& recording : recordings) CheckContents(recording);
  }
}

TEST_CASE("JMC's rules are evaluated") {
  const auto rules = JmcRules(Reference());
  CHECK(rules.at("MethodProfiling").severity != "NA");
  CHECK_FALSE(rules.at("MethodProfiling").summary.empty());
  CHECK(rules.at("GcPauseRatio").severity == "NA");
}

TEST_CASE("RunJfr returns output and throws on errors") {
  CHECK_THAT(RunJfr(25, {"view", "hot-methods", Reference()}).out,
             ContainsSubstring("burn"));
  // JDK 17 declares no such event, which the view only mentions in passing.
  CHECK_THROWS_WITH(RunJfr(25, {"view", "cpu-time-hot-methods", Reference()}),
                    ContainsSubstring("exit code: 0"));
}

TEST_CASE("a torn file is refused") {
  const TempDir dir;
  const std::string torn = dir.Path("torn.jfr");
  const std::string chunk = ReadFile(Reference());
  WriteFile(torn, chunk + chunk.substr(0, chunk.size() / 2));
  CHECK_THROWS_WITH(ReadEverywhere(torn),
                    ContainsSubstring("failed on " + torn));
  CHECK_THROWS_WITH(ReadAllWith(Reader::kJdk17, {Reference(), torn}),
                    ContainsSubstring("failed on " + torn));
  CHECK_THROWS(RunJfr(17, {"summary", torn}));
}

TEST_CASE("a file that readers accept but read differently is refused") {
  // The second chunk starts 4.3 s later at the same tick count. JDK 25 keeps
  // to the first chunk's clock, and others do not.
  const std::string chunk = ReadFile(Reference());
  std::string shifted = chunk;
  constexpr size_t kStartNanosEnd = 40;
  size_t digit = kStartNanosEnd - 5;
  while (++shifted[digit] == 0) --digit;

  const TempDir dir;
  WriteFile(dir.Path("shifted.jfr"), chunk + shifted);
  CHECK_THROWS_WITH(ReadEverywhere(dir.Path("shifted.jfr")),
                    ContainsSubstring("disagrees with JDK 25") &&
                        ContainsSubstring("start time"));
}

}  // namespace
}  // namespace jfrw::test
