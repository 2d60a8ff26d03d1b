// The file operations that sinks use, behind interfaces so that tests can make
// each one fail. Errors name the path and carry the system's reason.
#ifndef JFRW_RECORDER_SINKS_FILE_H_
#define JFRW_RECORDER_SINKS_FILE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "recorder/sinks/sink.h"

namespace jfrw::internal {

// A write is cut short by SIGKILL only at a multiple of this.
inline constexpr uint64_t kPageSize = 4096;

// A new file. It has a temporary name until Publish(), and is deleted if it is
// destroyed before.
class File {
 public:
  virtual ~File() = default;

  // A failure may leave a first part written.
  virtual absl::Status WriteAt(uint64_t offset, std::string_view bytes) = 0;
  virtual absl::Status Truncate(uint64_t size) = 0;
  virtual absl::Status Sync() = 0;
  virtual int descriptor() { return -1; }
  // Gives the file its name, atomically.
  virtual absl::Status Publish() = 0;
  // Gives it another name in its folder, whether it is published or not.
  virtual absl::Status Rename(const std::string& /*path*/) {
    return absl::UnimplementedError("this file cannot be renamed");
  }
  virtual absl::Status Read(uint64_t begin, uint64_t end,
                            ByteConsumer consume) = 0;

  // Fails if `more` bytes, for a recording that takes `held` already, would
  // leave the host too little of the file system.
  virtual absl::Status CheckFreeSpace(uint64_t /*more*/, uint64_t /*held*/) {
    return absl::OkStatus();
  }

  // What another program has done to the file since Publish().
  enum class ExternalChange : uint8_t {
    kNone,
    kMoved,
    kRemoved,
    kTruncated,
    kOverwritten
  };
  virtual ExternalChange Inspect() { return ExternalChange::kNone; }

  virtual std::string path() const { return ""; }

  // A new file at the path where this one no longer is, with the same
  // permissions. If a file that is not empty has that name, it gets a name
  // beside it.
  virtual absl::StatusOr<std::unique_ptr<File>> CreateReplacement() {
    return absl::FailedPreconditionError(
        "cannot make a new file in the place of a descriptor");
  }
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Fails if a File for `path` is still open, here or in another process.
  virtual absl::StatusOr<std::unique_ptr<File>> Create(
      const std::string& path) = 0;
};

std::shared_ptr<FileSystem> RealFileSystem();

// Gives a duplicate of `fd` whatever the path is; publishing it does nothing.
std::shared_ptr<FileSystem> GivenFile(int fd);

// Refuses a path that no system call should see. `owner` starts the message.
absl::Status CheckPath(std::string_view owner, const std::string& path);

// Keeps reads through `fd` from changing the file's access time, if it is ours.
// See FollowerWatch.
void KeepAccessTime(int fd);

// Lends the bytes of `fd` from `begin` to `end`; `path` is for errors.
absl::Status ReadRange(int fd, const std::string& path, uint64_t begin,
                       uint64_t end, ByteConsumer consume);

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_FILE_H_
