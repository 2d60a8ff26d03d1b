#ifndef JFRW_TESTS_SOAK_STORM_H_
#define JFRW_TESTS_SOAK_STORM_H_

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "tests/support/process.h"

namespace jfrw::soak {

// What a recording must add up to, in seconds but for `allocated`.
struct Times {
  double cpu = 0;
  double lock_waits = 0;
  double monitor_waits = 0;
  double elapsed = 0;
  double allocated = 0;  // In MiB.

  // Adds what passed between two readings.
  void Add(const Times& from, const Times& to);
};

// What must not grow.
struct Holdings {
  double megabytes = 0;
  double descriptors = 0;
  double timers = 0;
};

inline bool HasAllocationSamples(int jdk) { return jdk >= 11; }

// A JVM that runs Storm.java. Failures throw.
class Storm {
 public:
  // `collector` is such as "G1". It is killed if it outlives `timeout`.
  Storm(int jdk, const std::string& collector, absl::Duration timeout);

  // Starts a recording, with `allocation_flags` too if the JDK can take them.
  void Start(std::vector<std::string> flags,
             const std::vector<std::string>& allocation_flags);

  // Runs the jfrw command on it, which must succeed.
  void Command(std::vector<std::string> words);

  Times ReadTimes() { return Ask(""); }
  void ExhaustHeap() { Ask("exhaust"); }
  Holdings ReadHoldings() const;
  // In seconds, of the agent's threads. Only while it records.
  double ReadAgentCpu() const;
  double unloaded_classes() const { return unloaded_classes_; }

  // It must exit with 0.
  void Finish();

 private:
  Times Ask(const char* request);

  const int jdk_;
  test::Process jvm_;
  double unloaded_classes_ = 0;  // At the last ReadTimes().
};

}  // namespace jfrw::soak

#endif  // JFRW_TESTS_SOAK_STORM_H_
