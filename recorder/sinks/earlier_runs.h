#ifndef JFRW_RECORDER_SINKS_EARLIER_RUNS_H_
#define JFRW_RECORDER_SINKS_EARLIER_RUNS_H_

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "base/wakeup.h"
#include "recorder/sinks/repository_names.h"

namespace jfrw::internal {

// The files that jfrw wrote to a repository in runs that have ended.
//
// A folder may hold any number, so it is read a part at a time, and only the
// oldest files are remembered. It is read again now and then, since a run that
// overlaps ours may end.
class EarlierRuns {
 public:
  // `folder` ends in a slash. A `max_size` of 0 is no limit.
  EarlierRuns(std::string folder, std::string own_run, uint64_t max_size)
      : folder_(std::move(folder)),
        own_run_(std::move(own_run)),
        max_size_(max_size) {}

  // Reads some of the folder, and deletes the temporary files that killed runs
  // left. Returns false if there is nothing to read for now.
  bool ReadMore();

  // Of all the files that were found so far.
  uint64_t size() const { return size_; }
  // When the oldest was modified, in nanoseconds since 1970.
  std::optional<int64_t> oldest() const;
  // Needs an oldest(). A file that cannot be deleted is no longer counted.
  void DeleteOldest();

 private:
  // The passes over the folder, in order.
  enum class Pass : uint8_t { kNone, kRunningRuns, kChunks, kJoinedFiles };

  struct Found {
    std::string name;  // In the folder.
    ino_t inode;
    uint64_t size;
    int64_t modified;
  };

  void BeginNextPass();
  void Visit(const char* name);
  void NoteIfRunning(int fd, const struct stat& file, const ChunkName& name);
  bool HasNewSuccessor(ChunkName name) const;
  bool IsRunning(const ChunkName& name) const;
  void Add(std::string name, const struct stat& file);
  void Delete(const Found& file);

  const std::string folder_;
  const std::string own_run_;
  const uint64_t max_size_;

  Pass pass_ = Pass::kNone;
  std::unique_ptr<DIR, int (*)(DIR*)> entries_{nullptr, closedir};
  int64_t began_nanos_ = 0;  // This reading of the folder, since 1970.
  SteadyClock::duration cost_{};
  SteadyClock::duration cpu_cost_{};
  SteadyClock::time_point next_reading_;

  // Runs that have a locked file, or a file that changed during this reading.
  std::set<std::string> locked_;
  // Runs that take no locks and wrote lately, and whether they were stopped.
  std::map<std::string, bool> recent_;

  std::multimap<int64_t, Found> oldest_;
  uint64_t size_ = 0;
  // Files from this time on are counted, but not in `oldest_`.
  int64_t forgotten_from_ = INT64_MAX;
  int64_t deleted_until_ = INT64_MIN;
  bool has_deleted_ = false;  // Since this reading began.
};

inline int64_t ModifiedNanos(const struct stat& file) {
  constexpr int64_t kMaxSeconds = 9'000'000'000;
  return std::clamp<int64_t>(file.st_mtim.tv_sec, 0, kMaxSeconds) *
             1'000'000'000 +
         file.st_mtim.tv_nsec;
}

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_EARLIER_RUNS_H_
