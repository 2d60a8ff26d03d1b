#include "recorder/sinks/follower_watch.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <chrono>

namespace jfrw::internal {
namespace {

// A series of reads has no longer gap, and lasts at least this long.
constexpr auto kMaxGap = std::chrono::milliseconds(3500);
constexpr auto kMinSeries = std::chrono::milliseconds(700);

}  // namespace

FollowerWatch::FollowerWatch(const std::string& folder) {
  struct statvfs system{};
  if (statvfs(folder.c_str(), &system) == 0 &&
      (system.f_flag & ST_NOATIME) != 0) {
    inotify_.emplace(Descriptor(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)),
                     /*lock=*/false);
  }
}

bool FollowerWatch::IsFollowed(const std::string& path) {
  const auto now = SteadyClock::now();
  if (inotify_ ? WasOpened(path) : WasAccessed(path)) {
    if (now > last_read_ + kMaxGap) first_read_ = now;
    last_read_ = now;
  }
  return now <= last_read_ + kMaxGap && last_read_ >= first_read_ + kMinSeries;
}

bool FollowerWatch::WasAccessed(const std::string& path) {
  struct stat file{};
  if (lstat(path.c_str(), &file) != 0) return false;
  const bool is_same = path == path_;
  if (is_same && file.st_atim.tv_sec <= access_time_) return false;
  // Under relatime, a read updates only an access time that is before the
  // file's last change.
  const timespec times[] = {{.tv_sec = file.st_mtim.tv_sec - 2},
                            {.tv_nsec = UTIME_OMIT}};
  utimensat(AT_FDCWD, path.c_str(), times, AT_SYMLINK_NOFOLLOW);
  // A file system may ignore that, which must not look like endless reads.
  const time_t before = file.st_atim.tv_sec;
  const bool is_ignored =
      lstat(path.c_str(), &file) == 0 && file.st_atim.tv_sec == before;
  access_time_ =
      is_ignored && before < time(nullptr) ? before : times[0].tv_sec;
  path_ = path;
  return is_same;
}

bool FollowerWatch::WasOpened(const std::string& path) {
  const int fd = inotify_ ? inotify_->Get("") : -1;
  bool was_opened = false;
  // Events about a watched file have no name, and so one size.
  inotify_event event{};
  while (read(fd, &event, sizeof event) == sizeof event)
    was_opened |= (event.mask & IN_OPEN) != 0;
  if (path != path_) {
    inotify_rm_watch(fd, watch_);
    watch_ = inotify_add_watch(fd, path.c_str(), IN_OPEN | IN_DONT_FOLLOW);
    path_ = watch_ < 0 ? "" : path;
  }
  return was_opened;
}

}  // namespace jfrw::internal
