// The recordings that have been moved aside for one name: "app.jfr" becomes
// "app.old-1.jfr", then "app.old-2.jfr". These functions open descriptors.
#ifndef JFRW_SESSION_EARLIER_RECORDINGS_H_
#define JFRW_SESSION_EARLIER_RECORDINGS_H_

#include <chrono>
#include <span>
#include <string>
#include <vector>

namespace jfrw::session {

// The name for the next one. `path` is absolute.
std::string NextAsidePath(const std::string& path);

// Deletes those that WorthKeeping() leaves out.
void PruneEarlierRecordings(const std::string& path);

struct EarlierRecording {
  std::chrono::nanoseconds length{0};
  bool cut_short = false;
};

// Which of `recordings`, oldest first, stay: the last three; any that ran four
// times as long as every later one, as the run before a restart loop did; and
// the first in the latest series of recordings that were never finished, as
// after a crash. So a few dozen at most.
std::vector<bool> WorthKeeping(std::span<const EarlierRecording> recordings);

}  // namespace jfrw::session

#endif  // JFRW_SESSION_EARLIER_RECORDINGS_H_
