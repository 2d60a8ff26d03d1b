#ifndef JFRW_RECORDER_SINKS_FOLLOWER_WATCH_H_
#define JFRW_RECORDER_SINKS_FOLLOWER_WATCH_H_

#include <ctime>
#include <optional>
#include <string>

#include "base/held_descriptor.h"
#include "base/wakeup.h"

namespace jfrw::internal {

// Notices that EventStream.openRepository() follows a folder. While it waits
// for a chunk, it reads the header of every file there once a second.
//
// Reads show in a file's access time. Only where the mount keeps none does this
// take one of the user's few inotify instances.
class FollowerWatch {
 public:
  explicit FollowerWatch(const std::string& folder);

  // Call this at least once a second, with one of the folder's files that
  // seldom changes. Returns whether it is being read again and again.
  bool IsFollowed(const std::string& path);

 private:
  // Since the last call, which must have had the same path.
  bool WasAccessed(const std::string& path);
  bool WasOpened(const std::string& path);

  std::string path_;
  time_t access_time_ = 0;  // That we gave the file.
  std::optional<HeldDescriptor> inotify_;
  int watch_ = -1;

  // Of the latest series of reads.
  SteadyClock::time_point first_read_ = SteadyClock::time_point::min();
  SteadyClock::time_point last_read_ = SteadyClock::time_point::min();
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_FOLLOWER_WATCH_H_
