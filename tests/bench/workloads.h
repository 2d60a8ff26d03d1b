// The Java programs that the profilers are compared on. Failures throw.
#ifndef JFRW_TESTS_BENCH_WORKLOADS_H_
#define JFRW_TESTS_BENCH_WORKLOADS_H_

#include <string>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace jfrw::bench {

// JVM flags, or a main class and its arguments.
using Arguments = std::vector<std::string>;

// A cold javac, which works in `dir`.
Arguments Javac(const test::TempDir& dir);

struct LoopShape {
  int threads = 1;  // All but one are parked.
  int depth = 20;
  int stacks = 1;
  int cpu_millis = 2000;
};

Arguments Loop(const LoopShape& shape);

Arguments Command(int jdk, const Arguments& flags, const Arguments& workload);

// Runs that command, which must exit with 0.
test::ProcessResult RunToEnd(int jdk, const Arguments& flags,
                             const Arguments& workload);

// For the classes in service/.
std::string ServiceClassPath();

}  // namespace jfrw::bench

#endif  // JFRW_TESTS_BENCH_WORKLOADS_H_
