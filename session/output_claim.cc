#include "session/output_claim.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status.h"
#include "recorder/sinks/first_chunk.h"
#include "session/earlier_recordings.h"

namespace jfrw::session {
namespace {

using internal::Descriptor;
using internal::Quote;
using internal::SystemError;

// An atime that no file has naturally. Reading or modifying the file removes
// the mark.
timespec EmptyMark(const struct stat& file) {
  return {file.st_mtim.tv_sec - 1'000'000'000, file.st_mtim.tv_nsec};
}

bool IsMarkedEmpty(const struct stat& file) {
  const timespec mark = EmptyMark(file);
  return file.st_atim.tv_sec == mark.tv_sec &&
         file.st_atim.tv_nsec == mark.tv_nsec;
}

std::string Resolved(const std::string& path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) != nullptr
             ? resolved
             : internal::AbsolutePath(path);
}

// Gives up after two seconds, since any program may hold a lock on a folder.
Descriptor LockFolderOf(const std::string& path) {
  Descriptor folder(
      open(internal::FolderOf(path).c_str(), O_RDONLY | O_CLOEXEC));
  for (int tries = 0; tries < 1000; ++tries) {
    if (flock(folder.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
      break;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return folder;
}

absl::Status CheckKind(const std::string& path) {
  const std::string action = "cannot write " + Quote(path);
  struct stat file{};
  if (lstat(path.c_str(), &file) != 0) return absl::OkStatus();
  if (stat(path.c_str(), &file) == 0 && S_ISDIR(file.st_mode))
    return SystemError(action, EISDIR);
  if (!S_ISREG(file.st_mode)) {
    return absl::FailedPreconditionError(
        action + ": not a regular file, or a link to one");
  }
  if (file.st_size == 0 || internal::TimeOfFirstChunk(path))
    return absl::OkStatus();
  JFRW_ASSIGN_OR_RETURN(const std::string start,
                        internal::ReadFileStart(path, 64));
  // A recording can be gzipped, or have zeros left by a power failure.
  const bool has_our_name =
      path.ends_with(".jfr") || path.ends_with(".jfr.zst");
  if (start.starts_with(std::string_view("FLR\0", 4)) ||
      (has_our_name && (start.starts_with("\x1F\x8B") ||
                        start.starts_with("\x50\x2A\x4D\x18") ||
                        start.find_first_not_of('\0') == std::string::npos))) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      action +
      ": it exists and is not a recording; remove it or choose "
      "another name");
}

}  // namespace

absl::Status CheckReplaceable(const std::string& path) {
  if (internal::IsStream(path)) return absl::OkStatus();
  return internal::WithOwnDescriptors([&] { return CheckKind(path); });
}

bool IsBeingWritten(const std::string& path) {
  const auto file = Descriptor::Open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  return file.ok() && flock(file->get(), LOCK_SH | LOCK_NB) != 0 &&
         errno == EWOULDBLOCK;
}

void MarkAsEmpty(const std::string& path) {
  struct stat file{};
  if (internal::IsStream(path) || stat(path.c_str(), &file) != 0) return;
  const timespec times[] = {EmptyMark(file), {.tv_nsec = UTIME_OMIT}};
  utimensat(AT_FDCWD, path.c_str(), times, 0);
}

absl::StatusOr<std::unique_ptr<OutputClaim>> OutputClaim::Make(
    const std::string& path, bool generated, bool contested) {
  std::unique_ptr<OutputClaim> claim(new OutputClaim(path));
  if (internal::IsStream(path)) return claim;
  JFRW_ASSIGN_OR_RETURN(claim->thread_,
                        internal::DescriptorThread::Start("jfrw-files"));
  JFRW_RETURN_IF_ERROR(
      claim->thread_->Run([&] { return claim->Take(generated, contested); }));
  return claim;
}

absl::Status OutputClaim::Take(bool generated, bool contested) {
  resolved_ = Resolved(path_);
  if (contested) locked_folder_ = LockFolderOf(resolved_);
  was_in_use_ = !generated && IsBeingWritten(path_);
  if (!generated && !was_in_use_) return MoveAside();
  path_ = internal::UnusedPath(
      was_in_use_ ? internal::WithTag(path_, absl::StrCat(".", getpid()))
                  : path_);
  return absl::OkStatus();
}

absl::Status OutputClaim::MoveAside() {
  struct stat file{};
  const bool exists = stat(resolved_.c_str(), &file) == 0;
  JFRW_RETURN_IF_ERROR(CheckKind(path_));
  if (!exists || file.st_size == 0 || IsMarkedEmpty(file))
    return absl::OkStatus();
  if (faccessat(AT_FDCWD, resolved_.c_str(), W_OK, AT_EACCESS) != 0) {
    const int error = errno;
    return SystemError("cannot write " + Quote(path_), error);
  }
  std::string aside = NextAsidePath(resolved_);
  if (rename(resolved_.c_str(), aside.c_str()) != 0) {
    const int error = errno;
    return SystemError(
        absl::StrCat("cannot move the earlier ", Quote(path_), " aside"),
        error);
  }
  aside_ = std::move(aside);
  // The new recording takes its permissions from the file that it replaces.
  const Descriptor empty(open(resolved_.c_str(),
                              O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                              file.st_mode & 0777));
  return absl::OkStatus();
}

void OutputClaim::Keep() {
  kept_ = true;
  if (!aside_.empty()) thread_->Run([&] { PruneEarlierRecordings(resolved_); });
}

OutputClaim::~OutputClaim() {
  if (!kept_ && !aside_.empty()) std::rename(aside_.c_str(), resolved_.c_str());
  if (thread_ == nullptr) return;
  thread_->Run([&] {
    flock(locked_folder_.get(), LOCK_UN);  // A forked child may have a copy.
    locked_folder_ = Descriptor();
  });
}

}  // namespace jfrw::session
