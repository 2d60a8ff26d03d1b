#include "tests/soak/storm.h"

#include <chrono>
#include <sstream>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/support/files.h"
#include "tests/support/usage.h"
#include "tests/workloads/java.h"

namespace jfrw::soak {

void Times::Add(const Times& from, const Times& to) {
  cpu += to.cpu - from.cpu;
  lock_waits += to.lock_waits - from.lock_waits;
  monitor_waits += to.monitor_waits - from.monitor_waits;
  elapsed += to.elapsed - from.elapsed;
  allocated += to.allocated - from.allocated;
}

// A heap of fixed size and few arenas keep the JVM's own memory level.
Storm::Storm(int jdk, const std::string& collector, absl::Duration timeout)
    : jdk_(jdk),
      jvm_(test::JavaCommand(jdk, {"-cp",
                                   test::Runfile("tests/soak/storm.jar") + ":" +
                                       test::Runfile("java/jfrw.jar"),
                                   "-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch",
                                   absl::StrCat("-XX:+Use", collector, "GC"),
                                   "Storm", absl::StrCat(jdk)}),
           {.env = {"MALLOC_ARENA_MAX=2"}, .timeout = timeout}) {
  ReadTimes();
}

void Storm::Start(std::vector<std::string> flags,
                  const std::vector<std::string>& allocation_flags) {
  flags.insert(flags.begin(), "start");
  if (HasAllocationSamples(jdk_))
    flags.insert(flags.end(), allocation_flags.begin(), allocation_flags.end());
  Command(std::move(flags));
}

void Storm::Command(std::vector<std::string> words) {
  words.insert(words.begin(), test::Runfile("tools/cli/jfrw"));
  words.push_back(absl::StrCat(jvm_.pid()));
  const test::ProcessResult result = test::Run(words);
  if (result.exit_code != 0) {
    ReadTimes();  // If the JVM has crashed, this shows its last words.
    throw std::runtime_error(test::Describe(absl::StrJoin(words, " "), result));
  }
}

Times Storm::Ask(const char* request) {
  jvm_.WriteLine(request);
  const std::string line = jvm_.ReadLine();
  Times nanos;
  if (!(std::istringstream(line) >> nanos.lock_waits >> nanos.monitor_waits >>
        nanos.allocated >> unloaded_classes_)) {
    throw std::runtime_error(test::Describe("java", jvm_.Wait()));
  }
  return {test::CpuMicros(jvm_.pid()) / 1e6, nanos.lock_waits / 1e9,
          nanos.monitor_waits / 1e9,
          std::chrono::duration<double>(
              std::chrono::steady_clock::now().time_since_epoch())
              .count(),
          nanos.allocated / (1 << 20)};
}

Holdings Storm::ReadHoldings() const {
  return {test::ResidentMegabytes(jvm_.pid()),
          static_cast<double>(test::DescriptorCount(jvm_.pid())),
          static_cast<double>(test::TimerCount(jvm_.pid()))};
}

double Storm::ReadAgentCpu() const {
  return test::ThreadsCpuMicros(jvm_.pid(), "jfrw-") / 1e6;
}

void Storm::Finish() {
  const test::ProcessResult result = jvm_.Wait();
  if (result.exit_code != 0)
    throw std::runtime_error(test::Describe("java", result));
}

}  // namespace jfrw::soak
