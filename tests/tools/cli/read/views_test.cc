// Which view each real writer's samples and parks land in. The JDK's parser
// gives the expected counts.

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/read/command.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr int64_t kMilli = 1'000'000;
constexpr char kExecution[] = "jdk.ExecutionSample";

// A recording of the workload. `flag` ends where the file's path goes.
class Recorded {
 public:
  explicit Recorded(const std::string& flag) {
    RunOrThrow({JdkTool(25, "java"), flag + path_, "-cp",
                Runfile("tests/tools/cli/read/contended.jar"), "Mixed"});
    events_ = ReadWith(Reader::kJdk25, path_);
  }

  std::string Report() const { return Jfrw({"report", path_}).out; }
  std::string Collapsed(const std::string& view) const {
    return Jfrw({"flame", path_, "--collapsed", "--view", view, "-o", "-"}).out;
  }

  int64_t Total(const std::string& view) const {
    int64_t total = 0;
    for (const std::string_view line :
         absl::StrSplit(Collapsed(view), '\n', absl::SkipEmpty())) {
      total += std::stoll(std::string(line.substr(line.rfind(' '))));
    }
    return total;
  }

  // How many samples the events of `type` stand for. There must be some.
  int64_t Samples(const std::string& type,
                  const std::string& state = "") const {
    int64_t count = 0;
    for (const ReadEvent& event : events_.OfType(type)) {
      if (state.empty() || event.Text("state") == state)
        count += event.fields.contains("samples") ? event.Int("samples") : 1;
    }
    REQUIRE(count > 0);
    return count;
  }

 private:
  const TempDir dir_;
  const std::string path_ = dir_.Path("a.jfr");
  Recording events_;
};

Recorded ByAsyncProfiler(const std::string& options) {
  return Recorded(absl::StrCat("-agentpath:", AsyncProfilerPath(), "=start,",
                               options, ",file="));
}

TEST_CASE("async-profiler's wall clock is not CPU, and has its own interval") {
  const Recorded wall = ByAsyncProfiler("event=wall,nobatch");
  CHECK_THAT(wall.Report(), ContainsSubstring(" 0 CPU samples") &&
                                ContainsSubstring("Wall clock, by thread"));
  CHECK(wall.Total("wall") == wall.Samples(kExecution) * 50 * kMilli);

  const Recorded both = ByAsyncProfiler("event=ctimer,wall=20ms,nobatch");
  const int64_t cpu = both.Samples(kExecution, "STATE_DEFAULT");
  CHECK(both.Total("cpu") == cpu);
  CHECK(both.Total("wall") == (both.Samples(kExecution) - cpu) * 20 * kMilli);
  CHECK_THAT(both.Collapsed("cpu"),
             ContainsSubstring("Mixed.main;Mixed$$Lambda.run;Mixed.work"));

  const Recorded batched = ByAsyncProfiler("event=wall,interval=5ms");
  CHECK(batched.Total("wall") ==
        batched.Samples("profiler.WallClockSample") * 5 * kMilli);
}

TEST_CASE("async-profiler's other events go by their own names") {
  const Recorded calls = ByAsyncProfiler("event=Mixed.work");
  CHECK_THAT(calls.Report(), ContainsSubstring(" 0 CPU samples"));
  CHECK(calls.Total("Mixed.work") == calls.Samples(kExecution));
}

TEST_CASE("the JDK's CPU time counts once, and a blocked accept not at all") {
  const Recorded jdk(
      "-XX:StartFlightRecording:settings=profile,"
      "jdk.CPUTimeSample#enabled=true,filename=");
  CHECK(jdk.Total("cpu") == jdk.Samples("jdk.CPUTimeSample"));
  CHECK(jdk.Total(kExecution) == jdk.Samples(kExecution));
  constexpr char kNative[] = "jdk.NativeMethodSample";
  CHECK(jdk.Total(kNative) == jdk.Samples(kNative));
  CHECK_THAT(jdk.Collapsed(kNative), ContainsSubstring("Mixed.listen"));
  CHECK_THAT(jdk.Report(), ContainsSubstring("jdk.NativeMethodSample, self") &&
                               ContainsSubstring("  Mixed$Turnstile\n") &&
                               !ContainsSubstring("CountDownLatch$Sync\n") &&
                               ContainsSubstring("jdk.ThreadPark ("));
}

TEST_CASE("parkevents on a synchronizer of the user's own are lock waits") {
  const Recorded ours(AgentFlag("start,lock=0,parkevents,file="));
  CHECK_THAT(ours.Report(), ContainsSubstring("  Mixed$Turnstile\n") &&
                                !ContainsSubstring("Left out"));
}

}  // namespace
}  // namespace jfrw::test
