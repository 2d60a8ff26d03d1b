// An idle process is not polled, and work that starts in it is still found.

#include <unistd.h>

#include <chrono>
#include <thread>

#include "catch2/catch_test_macros.hpp"
#include "tests/samplers/cpu/sampling.h"
#include "tests/support/usage.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

int Sleeps() { return SleepCount(getpid(), "jfrw-sampler"); }

TEST_CASE(
    "the sampler rests while the process does, and wakes for a stranger") {
  const TestRecorder recorder;
  const auto sampler = StartSampler(recorder);
  std::this_thread::sleep_for(1s);
  REQUIRE(Sleeps() > 0);
  bool rests = false;
  for (int tries = 0; tries < 20 && !rests; ++tries) {
    const int before = Sleeps();
    std::this_thread::sleep_for(1s);
    rests = Sleeps() == before;
  }
  REQUIRE(rests);
  NamedThread("stranger", [] { Burn(500ms); }).join();
  CHECK(sampler->statistics().samples >= 35);
}

}  // namespace
}  // namespace jfrw::test
