#ifndef JFRW_TESTS_SUPPORT_BRIEF_THREADS_H_
#define JFRW_TESTS_SUPPORT_BRIEF_THREADS_H_

// How many ticks a brief thread meets depends on the machine's load, so a lower
// bound on the samples of such threads has to be loose. These counts do not
// depend on it.

#include <chrono>
#include <cstdint>
#include <map>
#include <string_view>

#include "tests/support/recording.h"

namespace jfrw::test {

struct BriefThreads {
  // Those that had a CPU timer: they have a sample, or else a jfrw.Thread. It
  // misses the rare thread whose only sample came before it had its name.
  int timed = 0;
  // For each that has any, by its id in the kernel.
  std::map<int64_t, int64_t> samples;
  // Those with samples, but fewer than one tick's worth. The head start makes a
  // thread's first tick stand for a whole one, however early it comes.
  int under_a_tick = 0;
};

// How often the kernel looks at CPU timers.
std::chrono::nanoseconds KernelTick();

// Of the threads with this name. Throws unless a tick is two intervals or more.
BriefThreads CountBriefThreads(const Recording& recording,
                               std::string_view name,
                               std::chrono::nanoseconds interval);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SUPPORT_BRIEF_THREADS_H_
