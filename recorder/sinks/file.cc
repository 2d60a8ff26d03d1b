#include "recorder/sinks/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/held_descriptor.h"
#include "base/libc.h"
#include "base/path.h"
#include "base/status.h"
#include "base/thread.h"
#include "clocks/posix_clock.h"

namespace jfrw::internal {
namespace {

absl::Status FileError(std::string_view verb, const std::string& path,
                       int error = errno) {
  return SystemError(absl::StrCat("cannot ", verb, " ", Quote(path)), error);
}

absl::Status NotRegular(const std::string& path) {
  return absl::InvalidArgumentError(absl::StrCat(
      "cannot write ", Quote(path), ": not a regular file, or a link to one"));
}

absl::StatusOr<std::unique_ptr<File>> CreateBeside(const std::string& path,
                                                   mode_t mode);

class RealFile : public File {
 public:
  RealFile(Descriptor fd, std::string path, std::string temporary_path)
      : fd_(std::move(fd), /*lock=*/true),
        path_(std::move(path)),
        absolute_path_(AbsolutePath(path_)),
        temporary_path_(std::move(temporary_path)) {
    struct stat file{};
    had_link_ = fstat(Fd(), &file) == 0 && file.st_nlink > 0;
    had_name_ = HasName(file);
  }

  ~RealFile() override {
    if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
  }

  absl::Status WriteAt(uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(
          pwrite(Fd(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
      if (count <= 0) return FileError("write", path_, count < 0 ? errno : EIO);
      if (offset < start_.size())
        bytes.copy(&start_[offset],
                   std::min<size_t>(count, start_.size() - offset));
      offset += count;
      size_ = std::max(size_, offset);
      bytes.remove_prefix(count);
    }
    return absl::OkStatus();
  }

  absl::Status Truncate(uint64_t size) override {
    JFRW_RETURN_IF_ERROR(
        Check(TEMP_FAILURE_RETRY(ftruncate(Fd(), static_cast<off_t>(size)))));
    size_ = size;
    if (size == 0) start_ = {};
    return absl::OkStatus();
  }

  absl::Status Sync() override {
    JFRW_RETURN_IF_ERROR(Check(fdatasync(Fd())));
    if (!had_name_) return absl::OkStatus();
    // Sync the directory entry too. Not every folder can be opened, or synced.
    const auto folder = Descriptor::Open(FolderOf(absolute_path_), O_RDONLY);
    if (folder.ok()) fsync(folder->get());
    return absl::OkStatus();
  }

  int descriptor() override { return Fd(); }

  absl::Status Publish() override {
    if (temporary_path_.empty()) return absl::OkStatus();
    JFRW_RETURN_IF_ERROR(
        Check(rename(temporary_path_.c_str(), absolute_path_.c_str())));
    temporary_path_.clear();
    had_name_ = true;
    return absl::OkStatus();
  }

  absl::Status Rename(const std::string& path) override {
    std::string given = path;
    std::string absolute = AbsolutePath(path);
    const std::string& now =
        temporary_path_.empty() ? absolute_path_ : temporary_path_;
    JFRW_RETURN_IF_ERROR(Check(rename(now.c_str(), absolute.c_str())));
    path_ = std::move(given);
    absolute_path_ = std::move(absolute);
    temporary_path_.clear();
    had_name_ = true;
    return absl::OkStatus();
  }

  absl::Status Read(uint64_t begin, uint64_t end,
                    ByteConsumer consume) override {
    return ReadRange(Fd(), path_, begin, end, consume);
  }

  // Keeps up to 5% of the file system free for the host. A recording that is
  // small compared with the free space may continue, since it is not what fills
  // the disk.
  absl::Status CheckFreeSpace(uint64_t more, uint64_t held) override {
    struct statvfs system{};
    if (fstatvfs(Fd(), &system) != 0) return absl::OkStatus();
    const uint64_t available = system.f_bavail * system.f_frsize;
    const uint64_t reserve = std::min<uint64_t>(
        system.f_blocks * system.f_frsize / 20, 16 * (held + more));
    if (reserve == 0 || available >= reserve + more) return absl::OkStatus();
    return absl::ResourceExhaustedError(absl::StrCat(
        "cannot write ", Quote(path_),
        ": its file system is nearly full, and the rest is left to the "
        "program"));
  }

  std::string path() const override { return absolute_path_; }

  ExternalChange Inspect() override {
    struct stat file{};
    if (fstat(Fd(), &file) != 0) return ExternalChange::kNone;
    // Our write after a truncation can restore the size, so compare the first
    // bytes too.
    decltype(start_) start{};
    const ssize_t count = pread(Fd(), start.data(), start.size(), 0);
    if (count < 0) return ExternalChange::kNone;
    const auto is_ours = [](char now, char ours) {
      return now == ours || now == 0;
    };
    if (!std::ranges::equal(start, start_, is_ours))
      return ExternalChange::kOverwritten;
    if (std::cmp_less(file.st_size, size_) || start != start_)
      return ExternalChange::kTruncated;
    if (had_link_ && file.st_nlink == 0) return ExternalChange::kRemoved;
    errno = ENOENT;
    const bool has_name = HasName(file);
    // After a change of user, the path may exist but be inaccessible.
    const bool moved = had_name_ && !has_name && errno == ENOENT;
    had_name_ = had_name_ || has_name;
    return moved ? ExternalChange::kMoved : ExternalChange::kNone;
  }

  absl::StatusOr<std::unique_ptr<File>> CreateReplacement() override {
    struct stat file{};
    if (!had_name_ || fstat(Fd(), &file) != 0) return File::CreateReplacement();
    struct stat other{};
    const bool is_empty = lstat(absolute_path_.c_str(), &other) == 0 &&
                          S_ISREG(other.st_mode) && other.st_size == 0;
    if (file.st_nlink == 0) MakeFolders(FolderOf(absolute_path_));
    return CreateBeside(is_empty ? absolute_path_ : UnusedPath(absolute_path_),
                        file.st_mode & 0777);
  }

 private:
  int Fd() {
    return fd_.Get(temporary_path_.empty() ? absolute_path_ : temporary_path_);
  }

  bool HasName(const struct stat& file) const {
    struct stat named{};
    return stat(absolute_path_.c_str(), &named) == 0 &&
           named.st_dev == file.st_dev && named.st_ino == file.st_ino;
  }

  absl::Status Check(int64_t result) const {
    return result == 0 ? absl::OkStatus() : FileError("write", path_);
  }

  HeldDescriptor fd_;
  std::string path_;
  std::string absolute_path_;
  std::string temporary_path_;
  // A descriptor that was passed to us may never have had a link or a name.
  bool had_link_ = false;
  bool had_name_ = false;
  // What the file holds, unless another program has changed it.
  uint64_t size_ = 0;
  std::array<char, 128> start_{};
};

absl::StatusOr<std::unique_ptr<File>> CreateBeside(const std::string& path,
                                                   mode_t mode) {
  std::string temporary =
      absl::StrCat(FolderOf(AbsolutePath(path)), ".jfrw-", CurrentThreadId(),
                   "-", ReadNanos(CLOCK_REALTIME), ".tmp");
  Descriptor fd(
      open(temporary.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!fd.valid()) return FileError("write", path);
  return std::make_unique<RealFile>(std::move(fd), path, std::move(temporary));
}

// Fails unless the file at `path` may be replaced. Returns its permissions.
absl::StatusOr<mode_t> CheckReplaceable(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return FileError("write", path);
  if (S_ISDIR(status.st_mode)) return FileError("write", path, EISDIR);
  if (!S_ISREG(status.st_mode)) return NotRegular(path);
  const Descriptor old(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK));
  if (!old.valid()) return FileError("write", path);
  if (flock(old.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return absl::FailedPreconditionError(absl::StrCat(
        "cannot write ", Quote(path), ": a running recording is writing it"));
  }
  flock(old.get(), LOCK_UN);
  return status.st_mode & 0777;
}

class RealFiles : public FileSystem {
 public:
  absl::StatusOr<std::unique_ptr<File>> Create(
      const std::string& given) override {
    // Replace the file that a symbolic link names, not the link.
    char resolved[PATH_MAX];
    const bool exists = realpath(given.c_str(), resolved) != nullptr;
    if (!exists && errno != ENOENT) return FileError("write", given);
    if (struct stat link{};
        IsStream(given) || (!exists && lstat(given.c_str(), &link) == 0))
      return NotRegular(given);
    const std::string path = exists ? resolved : given;
    mode_t mode = 0666;
    if (exists) {
      JFRW_ASSIGN_OR_RETURN(mode, CheckReplaceable(path));
    }
    return CreateBeside(path, mode);
  }
};

class GivenFiles : public FileSystem {
 public:
  explicit GivenFiles(int fd) : fd_(fd) {}

  absl::StatusOr<std::unique_ptr<File>> Create(
      const std::string& path) override {
    Descriptor copy(fcntl(fd_, F_DUPFD_CLOEXEC, 0));
    struct stat status{};
    if (fstat(copy.get(), &status) != 0) return FileError("write", path);
    if (!S_ISREG(status.st_mode) || status.st_size != 0 ||
        (fcntl(fd_, F_GETFL) & (O_ACCMODE | O_APPEND)) != O_RDWR) {
      return absl::InvalidArgumentError(absl::StrCat(
          "cannot write ", Quote(path),
          ": its descriptor is not an empty file opened with O_RDWR alone"));
    }
    return std::make_unique<RealFile>(std::move(copy), path, "");
  }

 private:
  const int fd_;
};

}  // namespace

std::shared_ptr<FileSystem> GivenFile(int fd) {
  return std::make_shared<GivenFiles>(fd);
}

std::shared_ptr<FileSystem> RealFileSystem() {
  return std::make_shared<RealFiles>();
}

absl::Status CheckPath(std::string_view owner, const std::string& path) {
  if (path.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(owner, " has no path"));
  }
  // The system would stop at the NUL, and replace some other file.
  if (path.find('\0') != std::string::npos) {
    return absl::InvalidArgumentError(
        absl::StrCat(owner, "'s path has a NUL in it"));
  }
  return absl::OkStatus();
}

void KeepAccessTime(int fd) { fcntl(fd, F_SETFL, O_NOATIME); }

absl::Status ReadRange(int fd, const std::string& path, uint64_t begin,
                       uint64_t end, ByteConsumer consume) {
  std::string piece(std::min<uint64_t>(end - begin, 64 << 10), '\0');
  while (begin < end) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(fd, piece.data(), std::min<uint64_t>(piece.size(), end - begin),
              static_cast<off_t>(begin)));
    if (count < 0) return FileError("read", path);
    if (count == 0) {
      return absl::DataLossError(absl::StrCat(
          "cannot read ", Quote(path), ": another program has shortened it"));
    }
    JFRW_RETURN_IF_ERROR(consume({piece.data(), static_cast<size_t>(count)}));
    begin += count;
  }
  return absl::OkStatus();
}

}  // namespace jfrw::internal
