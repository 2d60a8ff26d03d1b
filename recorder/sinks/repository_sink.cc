#include "recorder/sinks/repository_sink.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/path.h"
#include "base/status.h"
#include "clocks/posix_clock.h"
#include "recorder/sinks/first_chunk.h"

namespace jfrw::internal {
namespace {

// How long the output may wait for the files of earlier runs to be read.
constexpr auto kFirstReading = std::chrono::milliseconds(500);
constexpr auto kLaterReading = std::chrono::milliseconds(50);

constexpr auto kCollectorMemory = std::chrono::hours(24);

// Creates `path` and its parents. Returns it as an absolute path that ends in a
// slash.
absl::StatusOr<std::string> MakeFolder(const std::string& path) {
  const std::string action = "cannot create the repository " + Quote(path);
  if (const int error = MakeFolders(path)) return SystemError(action, error);
  char resolved[PATH_MAX];
  if (realpath((path + "/").c_str(), resolved) == nullptr) {
    return SystemError(action);
  }
  return absl::StrCat(resolved, resolved[1] == 0 ? "" : "/");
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
  return TimeOfFirstChunk(folder + oldest);
}

}  // namespace

RepositorySink::RepositorySink(RepositoryOutput output,
                               RepositoryFile::Options file_options,
                               bool chunk_each_flush,
                               std::shared_ptr<FileSystem> files)
    : output_(std::move(output)),
      file_options_(file_options),
      chunk_each_flush_(chunk_each_flush),
      files_(std::move(files)) {}

absl::Status RepositorySink::Open(format::Segment& first) {
  JFRW_ASSIGN_OR_RETURN(folder_, MakeFolder(output_.directory));
  name_ = ChunkName::OfNewRun(file_options_.compressed);
  lock_.emplace(folder_, name_.run_nanos);
  if (!file_options_.compressed && !chunk_each_flush_) watch_.emplace(folder_);
  if (output_.exclusive) {
    earlier_runs_.emplace(folder_, name_.run, output_.max_size);
    ReadEarlierRuns(kFirstReading);
  }
  earlier_ = TimeOfOldestChunk(folder_);
  return Write(first);  // It has no events, so the file stays hidden.
}

absl::Status RepositorySink::Append(format::Segment& segment) {
  if (is_dropping_) return absl::OkStatus();
  const auto arrived = SteadyClock::now();  // A sync can take seconds.
  Expire();  // On a full disk, files that age out make room for the retry.
  if (!is_appended_) JFRW_RETURN_IF_ERROR(Write(segment));
  is_appended_ = true;
  const bool ends_soon = chunk_each_flush_ || wants_chunk_ends_;
  if (segment.ends_chunk) {
    JFRW_RETURN_IF_ERROR(EndChunk());
  } else if (segment.is_flush || !ends_soon) {
    JFRW_RETURN_IF_ERROR(open_->Show());
    ended_.reset();
  }
  is_appended_ = false;
  // The segment has been written, so a failure here must not cause a retry.
  NoThrow([&] {
    if (segment.ends_chunk) index_.Written(next_ - 1, arrived);
    Expire();
    return absl::OkStatus();
  }).IgnoreError();
  return absl::OkStatus();
}

absl::Status RepositorySink::Write(format::Segment& segment) {
  if (open_ != nullptr) return open_->Append(segment);
  JFRW_ASSIGN_OR_RETURN(auto file,
                        files_->Create(PathOf(next_, /*is_open=*/true)));
  auto begun = std::make_unique<RepositoryFile>(std::move(file), file_options_,
                                                total_size_);
  JFRW_RETURN_IF_ERROR(begun->Append(segment));
  open_ = std::move(begun);
  return absl::OkStatus();
}

absl::Status RepositorySink::EndChunk() {
  JFRW_RETURN_IF_ERROR(open_->End(PathOf(next_)));
  written_size_ += open_->size();
  total_size_ += open_->size();
  ended_ = std::move(open_);
  ++next_;
  return absl::OkStatus();
}

// The rest of the chunk refers to constants that are gone.
void RepositorySink::DropChunk() {
  open_.reset();
  ++next_;
  is_appended_ = false;
  is_dropping_ = true;
}

bool RepositorySink::RecreateFolder() {
  if (access(folder_.c_str(), F_OK) == 0 || errno != ENOENT ||
      MakeFolders(folder_) != 0)
    return false;
  lock_.emplace(folder_, name_.run_nanos);
  if (open_ != nullptr) DropChunk();
  ended_.reset();
  oldest_ = next_;
  written_size_ -= std::exchange(total_size_, 0);
  return true;
}

absl::Status RepositorySink::Restart(format::Segment& first) {
  RecreateFolder();  // It may have gone since Inspect() reported the loss.
  is_dropping_ = false;
  return Append(first);
}

absl::Status RepositorySink::Finish(bool sync) {
  if (!sync) return absl::OkStatus();
  // Sync the directory entries. Not every folder can be opened, or synced.
  const auto folder = Descriptor::Open(folder_, O_RDONLY);
  if (folder.ok()) fsync(folder->get());
  return absl::OkStatus();
}

std::optional<Interruption> RepositorySink::Inspect() {
  using Change = File::ExternalChange;
  using Loss = Interruption::Loss;
  const auto repository = [&] {
    return "the repository " + Quote(output_.directory);
  };
  if (RecreateFolder()) {
    return Interruption{
        repository() + " was removed; the recording goes on in a new folder",
        is_dropping_ ? Loss::kUntilRestart : Loss::kWritten};
  }
  const Change change = open_ == nullptr ? Change::kNone : open_->Inspect();
  if (change == Change::kNone) return std::nullopt;
  // A program that takes every file must find only finished ones.
  collected_until_ = SteadyClock::now() + kCollectorMemory;
  if (change == Change::kMoved) return std::nullopt;
  if (change == Change::kTruncated)
    unlink(PathOf(next_, /*is_open=*/true).c_str());
  DropChunk();
  return Interruption{
      absl::StrCat("the open chunk of ", repository(), " was ",
                   change == Change::kRemoved ? "removed" : "changed",
                   "; the recording goes on with a file for each flush"),
      Loss::kOpenChunk};
}

bool RepositorySink::Maintain() {
  ReadEarlierRuns(kLaterReading);
  Expire();
  // Expire() has passed over missing files, except for the newest.
  const bool has_finished_file =
      oldest_ < next_ && access(PathOf(oldest_).c_str(), F_OK) == 0;
  const bool is_followed =
      watch_ &&
      watch_->IsFollowed(has_finished_file ? PathOf(oldest_)
                                           : PathOf(next_, /*is_open=*/true));
  wants_chunk_ends_ = is_followed || SteadyClock::now() < collected_until_;
  return wants_chunk_ends_;
}

void RepositorySink::ReadEarlierRuns(std::chrono::milliseconds time_limit) {
  const auto deadline = SteadyClock::now() + time_limit;
  while (earlier_runs_ && SteadyClock::now() < deadline &&
         earlier_runs_->ReadMore()) {
    Expire();
  }
}

bool RepositorySink::IsTooLarge(uint64_t of_earlier_runs) const {
  const uint64_t open_size = open_ == nullptr ? 0 : open_->size();
  return output_.max_size != 0 &&
         of_earlier_runs + total_size_ + open_size > output_.max_size;
}

bool RepositorySink::IsTooOld(int64_t modified) const {
  return output_.max_age.count() != 0 &&
         ReadNanos(CLOCK_REALTIME) - modified > output_.max_age.count();
}

void RepositorySink::ExpireEarlierRuns(int64_t modified) {
  while (earlier_runs_) {
    const std::optional<int64_t> oldest = earlier_runs_->oldest();
    if (!oldest || *oldest > modified) return;
    if (overcounted_ && IsTooLarge(earlier_runs_->size())) Recount();
    if (!IsTooLarge(earlier_runs_->size()) && !IsTooOld(*oldest)) return;
    earlier_runs_->DeleteOldest();
  }
}

void RepositorySink::Expire() {
  for (; oldest_ + 1 < next_; ++oldest_) {
    const std::string path = PathOf(oldest_);
    struct stat file{};
    if (lstat(path.c_str(), &file) != 0) {
      if (errno != ENOENT) break;
      overcounted_ = true;
      continue;
    }
    const int64_t modified = ModifiedNanos(file);
    ExpireEarlierRuns(modified);
    // A run that overlapped ours has left files that are newer than this one.
    const bool has_newer = earlier_runs_ && earlier_runs_->oldest() > modified;
    const uint64_t others = has_newer ? earlier_runs_->size() : 0;
    if (overcounted_ && IsTooLarge(others)) Recount();
    // A file that cannot be deleted is tried again later.
    if (!(IsTooLarge(others) || IsTooOld(modified)) ||
        unlink(path.c_str()) != 0) {
      break;
    }
    total_size_ -= std::min<uint64_t>(total_size_, file.st_size);
  }
  ExpireEarlierRuns(INT64_MAX);
}

void RepositorySink::Recount() {
  total_size_ = 0;
  for (uint64_t serial = oldest_; serial < next_; ++serial) {
    struct stat file{};
    if (lstat(PathOf(serial).c_str(), &file) == 0) total_size_ += file.st_size;
  }
  overcounted_ = false;
}

absl::Status RepositorySink::Copy(std::chrono::nanoseconds last,
                                  ByteConsumer consume) {
  Expire();
  bool found = false;
  for (uint64_t serial = std::max(oldest_, index_.Start(last)); serial < next_;
       ++serial) {
    const std::string path = PathOf(serial);
    const Descriptor fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!fd.valid() && errno == ENOENT) continue;
    struct stat file{};
    if (!fd.valid() || fstat(fd.get(), &file) != 0) {
      const int error = errno;
      return SystemError("cannot read " + Quote(path), error);
    }
    KeepAccessTime(fd.get());
    JFRW_RETURN_IF_ERROR(ReadRange(fd.get(), path, 0, file.st_size, consume));
    found = true;
  }
  if (found) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat("the repository ",
                                          Quote(output_.directory),
                                          " has no chunk of this recording"));
}

bool RepositorySink::Owns(const std::string& path) const {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) != nullptr &&
         std::string_view(resolved).starts_with(folder_ + name_.run);
}

std::string RepositorySink::PathOf(uint64_t serial, bool is_open) const {
  ChunkName name = name_;
  name.serial = serial;
  name.is_open = is_open;
  return folder_ + name.Format();
}

}  // namespace jfrw::internal
