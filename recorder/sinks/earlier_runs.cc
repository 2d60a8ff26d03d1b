#include "recorder/sinks/earlier_runs.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "clocks/posix_clock.h"
#include "recorder/sinks/authorship.h"
#include "recorder/sinks/file.h"
#include "recorder/sinks/run_lock.h"

namespace jfrw::internal {
namespace {

constexpr size_t kMaxRemembered = 2048;
constexpr int kEntriesAtATime = 16;

// Between readings, which then take at most 0.2% of a core.
constexpr auto kMinPause = std::chrono::seconds(2);
constexpr int kPausePerCost = 500;
// A stall is no reason to wait longer than this.
constexpr auto kMaxPauseForWaits = std::chrono::minutes(1);

// A run that takes no locks counts as running for this long after a write.
constexpr int64_t kRecentNanos = 600 * kNanosPerSecond;

// A file is empty between its creation and its lock.
constexpr int64_t kUnlockedNanos = 60 * kNanosPerSecond;

constexpr std::string_view kJoinedFolder = "jfrsync/";

bool IsLocked(int fd) {
  return flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace

bool EarlierRuns::ReadMore() {
  const auto start = SteadyClock::now();
  if (pass_ == Pass::kNone) {
    const bool has_more =
        has_deleted_ && oldest_.empty() && forgotten_from_ != INT64_MAX;
    if (start < next_reading_ && !has_more) return false;
    oldest_.clear();
    size_ = 0;
    forgotten_from_ = INT64_MAX;
    deleted_until_ = INT64_MIN;
    began_nanos_ = ReadNanos(CLOCK_REALTIME);
    cost_ = {};
    cpu_cost_ = {};
    has_deleted_ = false;
  }
  const int64_t cpu_at_start = ReadNanos(CLOCK_THREAD_CPUTIME_ID);
  for (int i = 0; i < kEntriesAtATime; ++i) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is ours alone.
    const dirent* const entry = entries_ ? readdir(entries_.get()) : nullptr;
    if (entry == nullptr) {
      BeginNextPass();
      break;
    }
    Visit(entry->d_name);
  }
  const auto end = SteadyClock::now();
  cost_ += end - start;
  cpu_cost_ += std::chrono::nanoseconds(ReadNanos(CLOCK_THREAD_CPUTIME_ID) -
                                        cpu_at_start);
  using Duration = SteadyClock::duration;
  next_reading_ =
      end + std::max(std::clamp<Duration>(cost_ * kPausePerCost, kMinPause,
                                          kMaxPauseForWaits),
                     cpu_cost_ * kPausePerCost);
  return true;
}

void EarlierRuns::BeginNextPass() {
  switch (pass_) {
    case Pass::kNone:
      pass_ = Pass::kRunningRuns;
      entries_.reset(opendir(folder_.c_str()));
      return;
    case Pass::kRunningRuns:
      pass_ = Pass::kChunks;
      if (entries_) rewinddir(entries_.get());
      return;
    case Pass::kChunks: {
      pass_ = Pass::kJoinedFiles;
      const std::string joined = absl::StrCat(folder_, kJoinedFolder);
      // A link may lead to a folder that is not this service's.
      struct stat link{};
      const bool is_folder =
          lstat(joined.substr(0, joined.size() - 1).c_str(), &link) == 0 &&
          S_ISDIR(link.st_mode);
      entries_.reset(is_folder ? opendir(joined.c_str()) : nullptr);
      return;
    }
    case Pass::kJoinedFiles:
      pass_ = Pass::kNone;
      entries_.reset();
      locked_.clear();
      recent_.clear();
  }
}

void EarlierRuns::Visit(const char* name) {
  const bool in_joined = pass_ == Pass::kJoinedFiles;
  const auto chunk = in_joined ? std::nullopt : ChunkName::Parse(name);
  const bool is_temporary =
      pass_ != Pass::kRunningRuns && IsTemporaryName(name);
  if (chunk ? IsRunning(*chunk)
            : !is_temporary && !(in_joined && IsJoinedName(name))) {
    return;
  }
  const int folder = dirfd(entries_.get());
  struct stat file{};
  if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) != 0 ||
      !S_ISREG(file.st_mode)) {
    // Its run has ended the chunk since the folder was listed.
    if (chunk && chunk->is_open && file.st_mode == 0)
      locked_.insert(chunk->run);
    return;
  }
  const Descriptor fd(
      openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (!fd.valid()) return;
  KeepAccessTime(fd.get());
  if (chunk && pass_ == Pass::kRunningRuns) {
    NoteIfRunning(fd.get(), file, *chunk);
  } else if (is_temporary) {
    const bool may_be_new = file.st_size == 0 &&
                            ModifiedNanos(file) > began_nanos_ - kUnlockedNanos;
    // Only its lock protects it, so that must work.
    if (!may_be_new && flock(fd.get(), LOCK_SH | LOCK_NB) == 0 &&
        StartsLikeOutput(fd.get()))
      unlinkat(folder, name, 0);
  } else if (!IsLocked(fd.get()) &&
             (chunk ? IdentifyChunk(fd.get(), file.st_size, *chunk).has_value()
                    : DeclaresOwnEvents(fd.get()))) {
    Add(absl::StrCat(in_joined ? kJoinedFolder : "", name), file);
  }
}

// A RunLock does not reach another machine, so a run also keeps its newest file
// locked.
void EarlierRuns::NoteIfRunning(int fd, const struct stat& file,
                                const ChunkName& name) {
  if (IsLocked(fd) || HasNewSuccessor(name)) {
    locked_.insert(name.run);
  } else if (ModifiedNanos(file) > began_nanos_ - kRecentNanos) {
    const auto chunk = IdentifyChunk(fd, file.st_size, name);
    if (chunk && !chunk->run_locks) recent_[name.run] |= chunk->is_final;
  }
}

// The lock moves on to the next file, which this reading's list may lack.
bool EarlierRuns::HasNewSuccessor(ChunkName name) const {
  ++name.serial;
  for (const bool is_open : {true, false}) {
    name.is_open = is_open;
    struct stat file{};
    if (fstatat(dirfd(entries_.get()), name.Format().c_str(), &file,
                AT_SYMLINK_NOFOLLOW) == 0)
      return ModifiedNanos(file) >= began_nanos_;
  }
  return false;
}

bool EarlierRuns::IsRunning(const ChunkName& name) const {
  if (name.run == own_run_ || locked_.contains(name.run) ||
      RunLock::IsHeld(dirfd(entries_.get()), name.run_nanos)) {
    return true;
  }
  if (pass_ == Pass::kRunningRuns) return false;
  const auto recent = recent_.find(name.run);
  // The first pass has missed a run that started since.
  return (recent != recent_.end() && !recent->second) ||
         (name.run_nanos >= began_nanos_ &&
          name.run_nanos <= ReadNanos(CLOCK_REALTIME));
}

void EarlierRuns::Add(std::string name, const struct stat& file) {
  Found found{std::move(name), file.st_ino, static_cast<uint64_t>(file.st_size),
              ModifiedNanos(file)};
  // A file that cannot stay must not push the older ones out first.
  if ((max_size_ != 0 && found.size > max_size_) ||
      found.modified < deleted_until_) {
    Delete(found);
    return;
  }
  size_ += found.size;
  if (found.modified >= forgotten_from_) return;
  oldest_.emplace(found.modified, std::move(found));
  if (oldest_.size() <= kMaxRemembered) return;
  forgotten_from_ = oldest_.rbegin()->first;
  oldest_.erase(std::prev(oldest_.end()));
}

std::optional<int64_t> EarlierRuns::oldest() const {
  if (oldest_.empty()) return std::nullopt;
  return oldest_.begin()->first;
}

void EarlierRuns::DeleteOldest() {
  const Found& file = oldest_.begin()->second;
  Delete(file);
  size_ -= file.size;
  deleted_until_ = file.modified;
  oldest_.erase(oldest_.begin());
}

void EarlierRuns::Delete(const Found& file) {
  const std::string path = folder_ + file.name;
  struct stat now{};
  if (lstat(path.c_str(), &now) == 0 && now.st_ino == file.inode &&
      ModifiedNanos(now) == file.modified) {
    has_deleted_ |= unlink(path.c_str()) == 0;
  }
}

}  // namespace jfrw::internal
