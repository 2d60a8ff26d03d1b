// The views of memory on the JDK's and async-profiler's recordings. The JDK's
// parser and the converter give the expected totals.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/read/command.h"
#include "tests/tools/cli/read/traced.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;

void RunLeaky(int jdk, const std::string& flag,
              const std::vector<std::string>& dumps = {}) {
  std::vector<std::string> words = {
      JdkTool(jdk, "java"), flag, "-cp",
      Runfile("tests/tools/cli/read/contended.jar"), "Leaky"};
  words.insert(words.end(), dumps.begin(), dumps.end());
  RunOrThrow(words);
}

void RunUnderAsyncProfiler(const std::string& options,
                           const std::string& path) {
  RunLeaky(25, absl::StrCat("-agentpath:", AsyncProfilerPath(), "=start,",
                            options, ",file=", path));
}

// Of the stacks that contain `part`. There must be some.
int64_t Total(const Stacks& stacks, std::string_view part = "") {
  int64_t total = 0;
  for (const auto& [stack, weight] : stacks)
    total += absl::StrContains(stack, part) ? weight : 0;
  REQUIRE(total > 0);
  return total;
}

int64_t Sum(const std::vector<ReadEvent>& events, std::string_view field) {
  int64_t total = 0;
  for (const ReadEvent& event : events) total += event.Int(field);
  return total;
}

std::vector<ReadEvent> LastSnapshot(const Recording& recording) {
  std::vector<ReadEvent> objects = recording.OfType("jdk.OldObjectSample");
  REQUIRE_FALSE(objects.empty());
  const int64_t last = objects.back().start_nanos;
  std::erase_if(objects, [&](const ReadEvent& object) {
    return object.start_nanos != last;
  });
  return objects;
}

TEST_CASE("the JDK's allocations and old objects count once") {
  const TempDir dir;
  const std::string path = dir.Path("jdk.jfr");
  RunLeaky(25,
           "-XX:StartFlightRecording:settings=profile,"
           "jdk.ObjectAllocationInNewTLAB#enabled=true,"
           "jdk.ObjectAllocationOutsideTLAB#enabled=true,filename=" +
               path,
           {dir.Path("dump.jfr")});
  const Recording events = ReadWith(Reader::kJdk25, path);
  CHECK(Total(Collapsed(path, "alloc")) ==
        Sum(events.OfType("jdk.ObjectAllocationSample"), "weight"));
  CHECK(Total(Collapsed(path, "live")) ==
        Sum(LastSnapshot(events), "objectSize"));
  CHECK_THAT(Jfrw({"report", path}).out,
             ContainsSubstring(
                 "events of jdk.ObjectAllocationSample\nNote: not counted") &&
                 ContainsSubstring("not weights") &&
                 ContainsSubstring("  Leaky.remember, "));

  const std::string tlabs = dir.Path("tlabs.jfr");
  REQUIRE(Jfrw({"cut", path, "--drop", "ObjectAllocationSample", "-o", tlabs})
              .exit_code == 0);
  CHECK(Total(Collapsed(tlabs, "alloc")) ==
        Sum(events.OfType("jdk.ObjectAllocationInNewTLAB"), "tlabSize") +
            Sum(events.OfType("jdk.ObjectAllocationOutsideTLAB"),
                "allocationSize"));
  const std::string samples = dir.Path("samples.jfr");
  REQUIRE(Jfrw({"cut", path, "--drop", "*TLAB", "-o", samples}).exit_code == 0);
  CHECK_THAT(Jfrw({"merge", samples, tlabs, "-o", dir.Path("twice.jfr")}).err,
             ContainsSubstring("twice") &&
                 ContainsSubstring("jdk.ObjectAllocationInNewTLAB"));
}

TEST_CASE("old objects without sizes are counted") {
  const TempDir dir;
  const std::string path = dir.Path("jdk.jfr");
  RunLeaky(11, "-XX:StartFlightRecording=settings=profile,filename=" + path);
  CHECK(Total(Collapsed(path, "live")) ==
        std::ssize(LastSnapshot(ReadWith(Reader::kJdk25, path))));
  CHECK_THAT(Jfrw({"report", path, "--view", "live"}).out,
             ContainsSubstring("shares go by count"));
}

TEST_CASE(
    "async-profiler's heap totals are its converter's, also when merged") {
  const TempDir dir;
  const std::string a = dir.Path("a.jfr");
  const std::string b = dir.Path("b.jfr");
  for (const std::string& path : {a, b})
    RunUnderAsyncProfiler("alloc=64k,live", path);
  const Stacks allocated = Collapsed(a, "alloc");
  const Stacks converted = ConvertToCollapsed(a, {"--alloc", "--total"});
  for (const char* part :
       {"", "Leaky.churn", ";java.lang.String[][]", ";byte[]"})
    CHECK(Total(allocated, part) == Total(converted, part));
  const int64_t live = Total(Collapsed(a, "live"));
  CHECK(live == Total(ConvertToCollapsed(a, {"--live", "--total"})));
  CHECK_THAT(Jfrw({"report", a, "--view", "live"}).out,
             ContainsSubstring("not weights"));

  const std::string both = dir.Path("both.jfr");
  const std::string part = dir.Path("part.jfr");
  REQUIRE(Jfrw({"merge", a, b, "-o", both}).exit_code == 0);
  REQUIRE(Jfrw({"cut", both, "--events", "LiveObject", "-o", part}).exit_code ==
          0);
  for (const std::string& path : {both, part})
    CHECK(Total(Collapsed(path, "live")) == live + Total(Collapsed(b, "live")));
}

TEST_CASE("async-profiler's native totals are its converter's") {
  const TempDir dir;
  const std::string path = dir.Path("all.jfr");
  RunUnderAsyncProfiler("nativemem", path);
  CHECK(Total(Collapsed(path, "nativemem")) ==
        Total(ConvertToCollapsed(path, {"--nativemem", "--total"})));
  const int64_t leaked =
      Total(Collapsed(path, "nativeleak"), "Unsafe.allocateMemory");
  CHECK(leaked >= 40 << 20);
  CHECK(leaked == Total(ConvertToCollapsed(path, {"--nativemem", "--leak",
                                                  "--tail", "0", "--total"}),
                        "Unsafe.allocateMemory"));
  CHECK_THAT(
      Jfrw({"report", path, "-n", "1", "--view", "nativeleak"}).out,
      ContainsSubstring("Unsafe.allocateMemory0, from Leaky.reserve\n") &&
          !ContainsSubstring("Note:"));

  const std::string sampled = dir.Path("sampled.jfr");
  RunUnderAsyncProfiler("nativemem=1m", sampled);
  CHECK_THAT(Jfrw({"report", sampled}).out, ContainsSubstring("not weights"));
}

}  // namespace
}  // namespace jfrw::test
