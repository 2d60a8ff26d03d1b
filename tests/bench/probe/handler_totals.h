// What libhandler_probe.so tells the benchmark, through a shared file.
#ifndef JFRW_TESTS_BENCH_PROBE_HANDLER_TOTALS_H_
#define JFRW_TESTS_BENCH_PROBE_HANDLER_TOTALS_H_

#include <cstdint>

namespace jfrw::bench {

// Names the file, which must already hold a HandlerTotals of zeros.
inline constexpr char kTotalsVariable[] = "JFRW_HANDLER_TOTALS";

struct HandlerTotals {
  uint64_t calls;
  uint64_t timed_calls;  // Those that kept their CPU throughout.
  uint64_t ticks;        // Of the time stamp counter, in the timed calls.
};

}  // namespace jfrw::bench

#endif  // JFRW_TESTS_BENCH_PROBE_HANDLER_TOTALS_H_
