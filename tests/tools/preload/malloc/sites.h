#ifndef JFRW_TESTS_TOOLS_PRELOAD_MALLOC_SITES_H_
#define JFRW_TESTS_TOOLS_PRELOAD_MALLOC_SITES_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "tests/support/recording.h"

namespace jfrw::test {

struct Bytes {
  int64_t allocated = 0;
  int64_t unfreed = 0;

  bool operator==(const Bytes&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Bytes& bytes) {
    return out << bytes.allocated << " allocated, " << bytes.unfreed
               << " unfreed";
  }
};
using Sites = std::map<std::string, Bytes>;

// The innermost method whose name starts with `prefix`, or else "".
inline std::string SiteOf(const ReadEvent& event, const std::string& prefix) {
  for (const ReadFrame& frame : event.stack) {
    if (frame.method.starts_with(prefix)) return frame.method;
  }
  return "";
}

// The weights of one process's blocks. A release cancels the latest allocation
// at its address.
inline Sites SitesIn(const Recording& recording, const std::string& prefix) {
  std::vector<const ReadEvent*> events;
  for (const ReadEvent& event : recording.events) {
    if (event.type == "profiler.Malloc" || event.type == "profiler.Free")
      events.push_back(&event);
  }
  std::ranges::stable_sort(events, {}, &ReadEvent::start_nanos);
  Sites sites;
  std::map<int64_t, const ReadEvent*> held;
  for (const ReadEvent* event : events) {
    if (event->type == "profiler.Malloc") {
      Bytes& bytes = sites[SiteOf(*event, prefix)];
      bytes.allocated += event->Int("size");
      bytes.unfreed += event->Int("size");
      held[event->Int("address")] = event;
    } else if (const auto freed = held.extract(event->Int("address"))) {
      sites[SiteOf(*freed.mapped(), prefix)].unfreed -=
          freed.mapped()->Int("size");
    }
  }
  return sites;
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_PRELOAD_MALLOC_SITES_H_
