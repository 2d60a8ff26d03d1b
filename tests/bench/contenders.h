// The CPU profilers that the benchmark compares. Failures throw.
#ifndef JFRW_TESTS_BENCH_CONTENDERS_H_
#define JFRW_TESTS_BENCH_CONTENDERS_H_

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/recording.h"

namespace jfrw::bench {

enum class Contender {
  kJfrw,  // Writes jdk.ExecutionSample, as do the next two.
  // With its defaults, which sample with perf events where it may open them.
  kAsyncProfiler,
  // With `event=ctimer,cstack=vm`: the timers that jfrw uses.
  kAsyncProfilerCtimer,
  kJdk,  // Writes jdk.CPUTimeSample. JDK 25 only.
};

inline constexpr Contender kContenders[] = {
    Contender::kJfrw, Contender::kAsyncProfiler,
    Contender::kAsyncProfilerCtimer, Contender::kJdk};

// Those that are JVM agents.
inline constexpr Contender kAgents[] = {Contender::kJfrw,
                                        Contender::kAsyncProfiler,
                                        Contender::kAsyncProfilerCtimer};

// Just over a 4 ms kernel tick, so that each sample has a signal of its own.
inline constexpr std::chrono::milliseconds kDenseInterval(5);

std::string Name(Contender contender);

std::string LibraryOf(Contender agent);

// The JVM's flags that make `contender` sample from launch to exit into `path`.
// An agent also gets `more_options`, each after a comma.
std::vector<std::string> ProfilerFlags(Contender contender,
                                       std::chrono::microseconds interval,
                                       const std::string& path,
                                       std::string_view more_options = "");

// The CPU samples in any contender's file. There must be some.
std::vector<test::ReadEvent> ReadSamples(const std::string& path);

}  // namespace jfrw::bench

#endif  // JFRW_TESTS_BENCH_CONTENDERS_H_
