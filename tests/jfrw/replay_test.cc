#include <algorithm>
#include <cstddef>
#include <set>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "tests/support/files.h"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

// Each event but those that the recorder writes itself, as one line. Points in
// time are left out, since the replay's clock starts elsewhere.
std::multiset<std::string> Lines(const Recording& recording) {
  std::multiset<std::string> lines;
  for (const ReadEvent& event : recording.events) {
    if (event.type.starts_with("jfrw.") || event.type.starts_with("jdk.Active"))
      continue;
    std::string line =
        event.type + " " +
        (event.thread ? std::to_string(event.thread->os_id) : "");
    for (const auto& [name, value] : event.fields) {
      if (name != "startTime" && name != "allocationTime")
        line.append(" ").append(name).append("=").append(value);
    }
    for (const ReadFrame& frame : event.stack)
      line.append(" ")
          .append(frame.class_name)
          .append(frame.method)
          .append(std::to_string(frame.line));
    lines.insert(line);
  }
  return lines;
}

TEST_CASE(
    "a recording of JDK 25, replayed through the C ABI, keeps its events and "
    "its verdicts") {
  const TempDir dir;
  const std::string original = dir.Path("original.jfr");
  const std::string replayed = dir.Path("replayed.jfr");
  const std::string java = JdkTool(25, "java");
  const std::string jar = Runfile("tests/jfrw/replay.jar");
  // Without the fast clock, the JDK's ticks are nanoseconds, as the replay's
  // are.
  RunOrThrow({java, "-XX:+UseG1GC", "-XX:+UnlockExperimentalVMOptions",
              "-XX:-UseFastUnorderedTimeStamps",
              "-XX:StartFlightRecording=settings=profile,path-to-gc-roots=true,"
              "filename=" +
                  original,
              "-cp", jar, "Varied", dir.Path("scratch")});
  RunOrThrow({java, "--enable-native-access=ALL-UNNAMED", "-cp", jar, "Replay",
              Runfile("tools/package/libjfrw.so"), original, replayed});

  const std::multiset<std::string> expected =
      Lines(ReadWith(Reader::kJdk25, original));
  const std::multiset<std::string> actual = Lines(ReadEverywhere(replayed));
  CHECK(expected.size() > 2000);
  REQUIRE(actual.size() == expected.size());
  if (const auto [ours, theirs] = std::ranges::mismatch(actual, expected);
      ours != actual.end())
    CHECK(*ours == *theirs);

  const auto verdicts = JmcRules(replayed);
  size_t count = 0;
  for (const auto& [rule, verdict] : JmcRules(original)) {
    const auto is_given = [](const JmcRuleResult& result) {
      return result.severity != "NA" && result.severity != "IGNORE";
    };
    CAPTURE(rule, verdict.summary, verdicts.at(rule).summary);
    CHECK(is_given(verdicts.at(rule)) == is_given(verdict));
    count += is_given(verdict) ? 1 : 0;
  }
  CHECK(count >= 50);
}

}  // namespace
}  // namespace jfrw::test
