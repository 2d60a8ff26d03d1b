// Samples times the interval is the CPU time used.

#include <latch>
#include <map>
#include <random>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "samplers/cpu/expiry_grid.h"
#include "tests/samplers/cpu/sampling.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::WithinRel;
using namespace std::chrono_literals;

std::map<std::string, int> SamplesByThread(const std::string& path) {
  std::map<std::string, int> counts;
  for (const ReadEvent& event : ReadWith(Reader::kJdk25, path).events) {
    if (event.type == "jdk.ExecutionSample" && event.thread)
      ++counts[event.thread->os_name];
  }
  return counts;
}

TEST_CASE("a sleeping thread gets no samples while another burns") {
  TestRecorder recorder;
  std::latch asleep(1);
  std::latch finished(1);
  const auto sleeper = NamedThread("sleeper", [&] {
    asleep.count_down();
    finished.wait();
  });
  asleep.wait();
  std::this_thread::sleep_for(50ms);
  const auto sampler = StartSampler(recorder);
  NamedThread("burner", [&] {
    sampler->AddCurrentThread();
    Burn(1s);
  }).join();
  sampler->Stop();
  finished.count_down();
  auto counts = SamplesByThread(recorder.Finish());
  CHECK_THAT(counts["burner"], WithinRel(100, 0.03));
  CHECK(counts["sleeper"] == 0);
}

TEST_CASE("the grid is fair to threads of any length") {
  constexpr int64_t kTick = 4'000'000;
  const int64_t interval =
      GENERATE(100'000, 1'000'000, 10'000'000, 100'000'000);
  const int64_t life = GENERATE(500'000, 2'000'000, 25'000'000);
  CAPTURE(interval, life);
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  constexpr int kThreads = 2'000'000;
  int64_t samples = 0;
  for (int i = 0; i < kThreads; ++i) {
    const internal::ExpiryGrid grid(interval, kTick, random());
    const auto first_tick = static_cast<int64_t>(1 + random() % kTick);
    if (first_tick > life) continue;
    const int64_t last_tick = life - (life - first_tick) % kTick;
    samples += grid.HeadStart(first_tick) + grid.Due(last_tick) - grid.Due(0);
  }
  CHECK_THAT(samples * interval,
             WithinRel(static_cast<double>(life) * kThreads, 0.05));
}

}  // namespace
}  // namespace jfrw::test
