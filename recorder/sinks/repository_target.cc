#include "recorder/sinks/repository_target.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <ctime>

#include "absl/strings/str_cat.h"
#include "base/after_fork.h"
#include "base/descriptor.h"
#include "base/path.h"
#include "base/status.h"
#include "base/thread.h"
#include "clocks/posix_clock.h"
#include "recorder/sinks/first_chunk.h"

namespace jfrw::internal {
namespace {

// Creates `path` and its parents. Returns it as an absolute path.
absl::StatusOr<std::string> MakeFolder(const std::string& path) {
  const std::string action = "cannot create the repository " + Quote(path);
  if (const int error = MakeFolders(path)) return SystemError(action, error);
  char resolved[PATH_MAX];
  if (realpath((path + "/").c_str(), resolved) == nullptr) {
    return SystemError(action);
  }
  return resolved;
}

// Sorts by time. The thread and the nanoseconds tell recorders apart.
std::string UniqueName() {
  const int64_t nanos = ReadNanos(CLOCK_REALTIME);
  const time_t seconds = nanos / kNanosPerSecond;
  const tm utc = UniversalTime(seconds);
  char date[32];
  strftime(date, sizeof date, "%Y%m%d-%H%M%S", &utc);
  return absl::StrCat(date, ".",
                      absl::Dec(nanos % kNanosPerSecond, absl::kZeroPad9), "-",
                      CurrentThreadId());
}

std::chrono::nanoseconds Age(const struct stat& file) {
  return std::chrono::nanoseconds(ReadNanos(CLOCK_REALTIME) -
                                  file.st_mtim.tv_nsec) -
         std::chrono::seconds(file.st_mtim.tv_sec);
}

// Of the file that `jfr assemble` would put first, among those that we name.
std::optional<format::ChunkTime> TimeOfOldestChunk(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()),
                                                    closedir);
  if (entries == nullptr) return std::nullopt;
  std::string oldest;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is ours alone.
  while (const dirent* const entry = readdir(entries.get())) {
    const std::string_view name = entry->d_name;
    if (name.starts_with("jfrw-") &&
        (name.ends_with(".jfr") || name.ends_with(".jfr.zst")) &&
        (oldest.empty() || name < oldest)) {
      oldest = name;
    }
  }
  if (oldest.empty()) return std::nullopt;
  return TimeOfFirstChunk(absl::StrCat(folder, "/", oldest));
}

}  // namespace

absl::Status RepositoryTarget::Open(std::string_view /*placeholder*/) {
  JFRW_ASSIGN_OR_RETURN(folder_, MakeFolder(output_.directory));
  prefix_ =
      absl::StrCat(folder_ == "/" ? "" : folder_, "/jfrw-", UniqueName(), "-");
  earlier_ = TimeOfOldestChunk(folder_);
  // Fail now if the folder takes no files. This one is deleted unpublished.
  return files_->Create(PathOf(next_)).status();
}

absl::Status RepositoryTarget::Write(std::string_view chunk) {
  Expire();  // On a full disk, files that age out make room for the retry.
  JFRW_ASSIGN_OR_RETURN(const auto file, files_->Create(PathOf(next_)));
  // The user has chosen how much a repository with a size limit may take.
  if (output_.max_size == 0)
    JFRW_RETURN_IF_ERROR(file->CheckFreeSpace(chunk.size(), total_size_));
  JFRW_RETURN_IF_ERROR(file->WriteAt(0, chunk));
  JFRW_RETURN_IF_ERROR(file->Sync());
  JFRW_RETURN_IF_ERROR(file->Publish());
  ++next_;
  written_size_ += chunk.size();
  total_size_ += chunk.size();
  // The chunk has been written, so a failure here must not cause a retry.
  NoThrow([this] {
    Expire();
    return absl::OkStatus();
  }).IgnoreError();
  return absl::OkStatus();
}

absl::Status RepositoryTarget::Finish(bool sync) {
  if (!sync) return absl::OkStatus();
  // Sync the directory entries. Not every folder can be opened, or synced.
  const auto folder = Descriptor::Open(folder_, O_RDONLY);
  if (folder.ok()) fsync(folder->get());
  return absl::OkStatus();
}

std::optional<Interruption> RepositoryTarget::Inspect() {
  if (access(folder_.c_str(), F_OK) == 0 || errno != ENOENT ||
      MakeFolders(folder_) != 0) {
    return std::nullopt;
  }
  oldest_ = next_;
  written_size_ -= std::exchange(total_size_, 0);
  return Interruption{
      absl::StrCat("the repository ", Quote(output_.directory),
                   " was removed; the recording goes on in a new folder"),
      Interruption::Loss::kWritten};
}

void RepositoryTarget::Expire() {
  const auto too_large = [this] {
    return output_.max_size != 0 && total_size_ > output_.max_size;
  };
  for (; oldest_ + 1 < next_; ++oldest_) {
    const std::string path = PathOf(oldest_);
    struct stat file{};
    if (lstat(path.c_str(), &file) != 0) {
      if (errno != ENOENT) return;
      overcounted_ = true;
      continue;
    }
    if (overcounted_ && too_large()) Recount();
    const bool too_old =
        output_.max_age.count() != 0 && Age(file) > output_.max_age;
    // A file that cannot be deleted is tried again with the next chunk.
    if (!(too_large() || too_old) || unlink(path.c_str()) != 0) return;
    total_size_ -= std::min<uint64_t>(total_size_, file.st_size);
  }
}

void RepositoryTarget::Recount() {
  total_size_ = 0;
  for (uint64_t serial = oldest_; serial < next_; ++serial) {
    struct stat file{};
    if (lstat(PathOf(serial).c_str(), &file) == 0) total_size_ += file.st_size;
  }
  overcounted_ = false;
}

absl::Status RepositoryTarget::Copy(ByteConsumer consume) {
  Expire();
  bool found = false;
  for (uint64_t serial = oldest_; serial < next_; ++serial) {
    const std::string path = PathOf(serial);
    const Descriptor fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!fd.valid() && errno == ENOENT) continue;
    struct stat file{};
    if (!fd.valid() || fstat(fd.get(), &file) != 0) {
      const int error = errno;
      return SystemError("cannot read " + Quote(path), error);
    }
    JFRW_RETURN_IF_ERROR(ReadRange(fd.get(), path, 0, file.st_size, consume));
    found = true;
  }
  if (found) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat("the repository ",
                                          Quote(output_.directory),
                                          " has no chunk of this recording"));
}

bool RepositoryTarget::Owns(const std::string& path) const {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) != nullptr &&
         std::string_view(resolved).starts_with(prefix_);
}

std::string RepositoryTarget::PathOf(uint64_t serial) const {
  return absl::StrCat(prefix_, absl::Dec(serial, absl::kZeroPad10), suffix_);
}

}  // namespace jfrw::internal
