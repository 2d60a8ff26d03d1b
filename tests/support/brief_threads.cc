#include "tests/support/brief_threads.h"

#include <cstdint>
#include <ctime>
#include <map>
#include <set>
#include <stdexcept>

namespace jfrw::test {

std::chrono::nanoseconds KernelTick() {
  timespec tick{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  return std::chrono::nanoseconds(tick.tv_nsec);
}

BriefThreads CountBriefThreads(const Recording& recording,
                               std::string_view name,
                               std::chrono::nanoseconds interval) {
  const int64_t per_tick = KernelTick() / interval;
  if (per_tick < 2) throw std::runtime_error("the interval is too long");

  // By id, since a thread may have a sample before it has its name.
  std::set<int64_t> ids;
  std::map<int64_t, int64_t> samples;
  for (const ReadEvent& event : recording.events) {
    const bool is_sample = event.type == "jdk.ExecutionSample";
    if (!event.thread || !(is_sample || event.type == "jfrw.Thread")) continue;
    if (event.thread->os_name == name) ids.insert(event.thread->os_id);
    if (is_sample) ++samples[event.thread->os_id];
  }
  BriefThreads threads;
  for (const int64_t id : ids) {
    ++threads.timed;
    if (!samples.contains(id)) continue;
    threads.samples[id] = samples[id];
    if (samples[id] < per_tick) ++threads.under_a_tick;
  }
  return threads;
}

}  // namespace jfrw::test
