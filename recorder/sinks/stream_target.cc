#include "recorder/sinks/stream_target.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "base/libc.h"
#include "base/status.h"

namespace jfrw::internal {

absl::Status StreamTarget::Open(std::string_view /*placeholder*/) {
  // Without O_NONBLOCK, opening a FIFO waits for a reader.
  const int fd =
      given_fd_ >= 0
          ? fcntl(given_fd_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
          : open(name_.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (fd < 0 && errno == ENXIO) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot write ", Quote(name_),
                     ": it has no reader; start the reader first"));
  }
  if (fd < 0) return Error(errno);
  Descriptor opened(fd);
  if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) {
    return absl::InvalidArgumentError(absl::StrCat(
        "cannot write ", Quote(name_), ": it is open only for reading"));
  }
  fd_.emplace(std::move(opened), /*lock=*/false);
  return absl::OkStatus();
}

absl::Status StreamTarget::Write(std::string_view chunk) {
  while (written_ < chunk.size()) {
    // A stream that the host has closed has ended: there is no path to reopen.
    const int fd = fd_ ? fd_->Get("") : -1;
    const ssize_t count = TEMP_FAILURE_RETRY(
        write(fd, chunk.data() + written_, chunk.size() - written_));
    if (count > 0) {
      written_ += count;
    } else if (count < 0 && errno == EAGAIN) {
      pollfd room{.fd = fd, .events = POLLOUT};
      if (TEMP_FAILURE_RETRY(poll(&room, 1, -1)) < 0) return Error(errno);
    } else {
      return Error(count < 0 ? errno : EIO);
    }
  }
  written_ = 0;
  return absl::OkStatus();
}

absl::Status StreamTarget::Error(int error) const {
  return SystemError("cannot write " + Quote(name_), error);
}

}  // namespace jfrw::internal
