#include <catch2/catch_test_macros.hpp>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>

#include "tests/musl/musl_folder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

struct Profile {
  Profile(const std::string& mode, const std::string& options,
          const std::string& libraries = "./libjfrw_preload.so") {
    const MuslFolder folder("preload");
    const ProcessResult result =
        folder.Run({"workload", mode},
                   {"LD_PRELOAD=" + libraries,
                    "JFRW_OPTIONS=file=a.jfr,loglevel=error," + options});
    measured = Measured(result);
    CHECK(result.err.empty());
    recording = ReadWith(Reader::kJdk25, folder.Path("a.jfr"));
  }

  std::map<std::string, int64_t> measured;
  Recording recording;
};

TEST_CASE("CPU samples add up, and their stacks pass through musl") {
  const Profile profile("cpu", "interval=1ms");
  CheckCpu(profile.recording, profile.measured);
  for (const char* const function : {"InMain", "InHandler", "InExit"}) {
    CAPTURE(function);
    for (const ReadEvent& sample :
         EventsIn(profile.recording, "jdk.ExecutionSample", function)) {
      // exit() is called after main() has returned.
      if (IsWhole(sample))
        CHECK(Has(sample, Has(sample, "InExit") ? "exit" : "main"));
    }
  }
}

// The sampler finds a wait at its next tick, which a busy machine delays.
TEST_CASE("sleeping threads have whole stacks") {
  const Profile profile("wall", "wall=5ms");
  CHECK(profile.measured.size() == 3);
  for (const auto& [function, nanos] : profile.measured) {
    int64_t sampled = 0;
    for (const ReadEvent& event :
         EventsIn(profile.recording, "profiler.WallClockSample", function)) {
      if (IsWhole(event)) sampled += event.Int("samples") * 5'000'000;
    }
    CAPTURE(function, nanos, sampled);
    CHECK(std::abs(sampled - nanos) < nanos / 2);
  }
}

TEST_CASE("a lock's wait has its duration, and its owner if musl keeps that") {
  const Profile profile("lock", "lock");
  for (const std::string function : {"ForPlain", "ForChecked", "ForShared"}) {
    CAPTURE(function);
    int64_t recorded = 0;
    for (const ReadEvent& wait :
         EventsIn(profile.recording, "jdk.JavaMonitorEnter", function)) {
      recorded += wait.duration_nanos;
      CHECK(IsWhole(wait));
      CHECK(wait.Text("previousOwner") ==
            (function == "ForChecked" ? "workload" : "<null>"));
    }
    // The clocks' rates may differ slightly.
    CHECK(recorded > profile.measured.at("Contend") * 99 / 100);
    CHECK(recorded < profile.measured.at(function) * 101 / 100);
  }
}

TEST_CASE("every allocation is counted once") {
  const Profile profile("malloc", "nativemem=0",
                        "./libjfrw_malloc.so ./libjfrw_preload.so");
  CHECK(profile.measured.size() == 5);
  for (const auto& [function, bytes] : profile.measured) {
    CAPTURE(function);
    int64_t recorded = 0;
    for (const ReadEvent& event :
         EventsIn(profile.recording, "profiler.Malloc", function)) {
      if (IsWhole(event)) recorded += event.Int("size");
    }
    CHECK(recorded == bytes);
  }
}

}  // namespace
}  // namespace jfrw::test
