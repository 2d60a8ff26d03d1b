// The CPU profilers that the benchmark compares. Failures throw.
#ifndef JFRW_TESTS_BENCH_CONTENDERS_H_
#define JFRW_TESTS_BENCH_CONTENDERS_H_

#include <chrono>
#include <string>
#include <vector>

namespace jfrw::bench {

enum class Contender {
  kJfrw,           // Writes jdk.ExecutionSample.
  kAsyncProfiler,  // The same, with `event=ctimer`.
  kJdk,            // Writes jdk.CPUTimeSample. JDK 25 only.
};

inline constexpr Contender kContenders[] = {
    Contender::kJfrw, Contender::kAsyncProfiler, Contender::kJdk};

std::string Name(Contender contender);

// The JVM's flags that make `contender` sample from launch to exit into `path`.
std::vector<std::string> ProfilerFlags(Contender contender,
                                       std::chrono::microseconds interval,
                                       const std::string& path);

}  // namespace jfrw::bench

#endif  // JFRW_TESTS_BENCH_CONTENDERS_H_
