// Recordings of a program whose true profile is known, with seeded noise.
#ifndef JFRW_TESTS_TOOLS_CLI_DIFF_SIMULATED_H_
#define JFRW_TESTS_TOOLS_CLI_DIFF_SIMULATED_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace jfrw::test {

struct Work {
  // From the root, with ';' between frames. A frame without a dot is native.
  std::string stack;
  double rate = 0;  // In milliseconds a second.
  std::string thread = "worker";
  double from = 0;  // In seconds.
  double to = 1e9;
};

struct Simulation {
  enum class Events : uint8_t { kCpu, kLock, kAllocation };

  // The bytes of a recording. They depend only on these fields.
  std::string Record() const;

  std::vector<Work> work;
  uint64_t seed = 1;
  int seconds = 60;
  // Each event stands for this long. An allocation has 1 MiB for each ms.
  int interval_ms = 10;
  double load = 1;
  // Standard deviations of factors on each work's rate: one for the whole run,
  // and one that wanders and takes a second to forget its value.
  double drift = 0.02;
  double wander = 0.2;
  size_t depth = 2048;
  bool is_inlined = false;
  Events events = Events::kCpu;
};

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_CLI_DIFF_SIMULATED_H_
