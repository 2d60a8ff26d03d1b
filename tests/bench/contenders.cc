#include "tests/bench/contenders.h"

#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "tests/support/jdks.h"
#include "tests/workloads/java.h"

namespace jfrw::bench {
namespace {

std::string AsyncProfilerPath() {
  constexpr char kEntry[] = "linux-x64/libasyncProfiler.so";
  static const test::TempDir dir;
  static const test::ProcessResult unpacked =
      test::Run({test::JdkTool(25, "jar"), "xf",
                 test::MavenJar("async-profiler"), kEntry},
                {.cwd = dir.Path()});
  if (unpacked.exit_code != 0)
    throw std::runtime_error(test::Describe("jar", unpacked));
  return dir.Path(kEntry);
}

}  // namespace

std::string Name(Contender contender) {
  if (contender == Contender::kJfrw) return "jfrw";
  return contender == Contender::kJdk ? "JDK 25" : "async-profiler 4.6";
}

std::vector<std::string> ProfilerFlags(Contender contender,
                                       std::chrono::microseconds interval,
                                       const std::string& path) {
  const std::string period = absl::StrCat(interval.count(), "us");
  if (contender == Contender::kJdk) {
    return {"-Xlog:jfr+startup=off",
            absl::StrCat("-XX:StartFlightRecording:settings=none,"
                         "+jdk.CPUTimeSample#enabled=true,"
                         "+jdk.CPUTimeSample#stackTrace=true,"
                         "+jdk.CPUTimeSamplesLost#enabled=true,"
                         "+jdk.CPUTimeSample#throttle=",
                         period, ",filename=", path)};
  }
  const std::string options =
      absl::StrCat("start,event=ctimer,jfr,interval=", period, ",file=", path);
  if (contender == Contender::kJfrw) return {test::AgentFlag(options)};
  return {absl::StrCat("-agentpath:", AsyncProfilerPath(), "=", options)};
}

}  // namespace jfrw::bench
