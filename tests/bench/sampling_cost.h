// What one profiled run on JDK 25 costs. Failures throw.
#ifndef JFRW_TESTS_BENCH_SAMPLING_COST_H_
#define JFRW_TESTS_BENCH_SAMPLING_COST_H_

#include "tests/bench/contenders.h"
#include "tests/bench/workloads.h"

namespace jfrw::bench {

struct SamplingCost {
  double samples;
  double calls;  // Of the handler. A late signal may stand for several samples.
  double timed_calls;
  double micros_a_call;
  // In microseconds for each sample.
  double handler;
  double own_threads;
  double stop;
  double resident_megabytes;  // Of the whole JVM, once the workload has ended.

  double AllCpu() const { return handler + own_threads + stop; }
};

// `agent` is one of kAgents.
SamplingCost MeasureSampling(Contender agent, const Arguments& workload);

// The same JVM's memory with no profiler.
double BareMegabytes(const Arguments& workload);

}  // namespace jfrw::bench

#endif  // JFRW_TESTS_BENCH_SAMPLING_COST_H_
