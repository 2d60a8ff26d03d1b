// An idle process is not polled, and work that starts in it is still found.

#include <chrono>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "catch2/catch_test_macros.hpp"
#include "tests/samplers/cpu/sampling.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

std::string StatusOfSamplerThread() {
  for (const auto& task :
       std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    if (name == "jfrw-sampler") return task.path() / "status";
  }
  return "";
}

int Sleeps(const std::string& status) {
  std::ifstream file(status);
  int count = -1;
  for (std::string word; file >> word;) {
    if (word == "voluntary_ctxt_switches:") file >> count;
  }
  return count;
}

TEST_CASE(
    "the sampler rests while the process does, and wakes for a stranger") {
  const TestRecorder recorder;
  const auto sampler = StartSampler(recorder);
  std::this_thread::sleep_for(1s);
  const std::string status = StatusOfSamplerThread();
  REQUIRE(Sleeps(status) > 0);
  bool rests = false;
  for (int tries = 0; tries < 20 && !rests; ++tries) {
    const int before = Sleeps(status);
    std::this_thread::sleep_for(1s);
    rests = Sleeps(status) == before;
  }
  REQUIRE(rests);
  NamedThread("stranger", [] { Burn(500ms); }).join();
  CHECK(sampler->statistics().samples >= 35);
}

}  // namespace
}  // namespace jfrw::test
