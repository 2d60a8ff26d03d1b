#include "tests/bench/contenders.h"

#include <filesystem>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::bench {

std::string Name(Contender contender) {
  if (contender == Contender::kJfrw) return "jfrw";
  if (contender == Contender::kJdk) return "JDK 25";
  return contender == Contender::kAsyncProfiler
             ? "async-profiler 4.6"
             : "async-profiler 4.6, `ctimer`";
}

std::string LibraryOf(Contender agent) {
  return agent == Contender::kJfrw ? test::AgentPath()
                                   : test::AsyncProfilerPath();
}

std::vector<std::string> ProfilerFlags(Contender contender,
                                       std::chrono::microseconds interval,
                                       const std::string& path,
                                       std::string_view more_options) {
  const std::string period = absl::StrCat(interval.count(), "us");
  if (contender == Contender::kJdk) {
    return {
        "-Xlog:jfr+startup=off",
        // As deep as the agents go, and with its working files beside `path`.
        "-XX:FlightRecorderOptions:stackdepth=2048,repository=" +
            std::filesystem::path(path).parent_path().string(),
        absl::StrCat("-XX:StartFlightRecording:settings=none,"
                     "+jdk.CPUTimeSample#enabled=true,"
                     "+jdk.CPUTimeSample#stackTrace=true,"
                     "+jdk.CPUTimeSamplesLost#enabled=true,"
                     "+jdk.CPUTimeSample#throttle=",
                     period, ",filename=", path)};
  }
  const char* const mode = contender == Contender::kAsyncProfilerCtimer
                               ? "event=ctimer,cstack=vm"
                               : "event=cpu";
  return {absl::StrCat("-agentpath:", LibraryOf(contender), "=start,", mode,
                       ",jfr,interval=", period, ",file=", path, more_options)};
}

std::vector<test::ReadEvent> ReadSamples(const std::string& path) {
  std::vector<test::ReadEvent> events =
      test::ReadWith(test::Reader::kJdk25, path).events;
  std::erase_if(events, [](const test::ReadEvent& event) {
    return event.type != "jdk.ExecutionSample" &&
           event.type != "jdk.CPUTimeSample";
  });
  if (events.empty()) throw std::runtime_error("no samples in " + path);
  return events;
}

}  // namespace jfrw::bench
