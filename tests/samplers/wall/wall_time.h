// Adds up the wall-clock samples in a recording.
#ifndef JFRW_TESTS_SAMPLERS_WALL_WALL_TIME_H_
#define JFRW_TESTS_SAMPLERS_WALL_WALL_TIME_H_

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>

#include "tests/support/recording.h"

namespace jfrw::test {

inline bool IsWaiting(const ReadEvent& event) {
  return event.Text("state") == "STATE_SLEEPING";
}

inline std::function<bool(const ReadEvent&)> In(std::string_view method) {
  return [method](const ReadEvent& event) {
    return std::ranges::count(event.stack, method, &ReadFrame::method) != 0;
  };
}

// The wall-clock samples of the threads called `thread` that `keep` accepts.
inline double WallSamplesOf(
    const Recording& recording, std::string_view thread,
    const std::function<bool(const ReadEvent&)>& keep = nullptr) {
  int64_t samples = 0;
  for (const ReadEvent& event : recording.events) {
    if (event.type == "profiler.WallClockSample" && event.thread &&
        event.thread->os_name == thread && (!keep || keep(event)))
      samples += event.Int("samples");
  }
  return static_cast<double>(samples);
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SAMPLERS_WALL_WALL_TIME_H_
