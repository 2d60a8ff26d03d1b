#ifndef JFRW_BASE_HELD_DESCRIPTOR_H_
#define JFRW_BASE_HELD_DESCRIPTOR_H_

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>
#include <utility>

#include "base/descriptor.h"

namespace jfrw::internal {

// A long-lived descriptor. It is checked before each use, for the systems on
// which a DescriptorThread has to share the host's table. With `lock` it holds
// an flock, which tells other recorders that the file is in use.
class HeldDescriptor {
 public:
  HeldDescriptor(Descriptor fd, bool lock) : lock_(lock) {
    fstat(fd.get(), &file_);
    Hold(std::move(fd));
  }
  HeldDescriptor(const HeldDescriptor&) = delete;
  HeldDescriptor& operator=(const HeldDescriptor&) = delete;

  ~HeldDescriptor() {
    if (!LeadsToFile(fd_)) return;
    if (lock_) flock(fd_, LOCK_UN);  // A forked child would keep the lock.
    close(fd_);
  }

  // Opens `path` again if need be. -1 if that is no longer the file either.
  int Get(const std::string& path) {
    if (LeadsToFile(fd_)) return fd_;
    fd_ = -1;
    Descriptor again(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK));
    if (LeadsToFile(again.get())) Hold(std::move(again));
    return fd_;
  }

 private:
  // The host gets the lowest free number, so it is unlikely to take one this
  // high between our check and our write. From 64 up, the kernel would
  // pause for milliseconds to grow the descriptor table.
  static constexpr int kHighNumber = 56;

  void Hold(Descriptor fd) {
    fd_ = fcntl(fd.get(), F_DUPFD_CLOEXEC, kHighNumber);
    if (fd_ < 0) fd_ = fcntl(fd.get(), F_DUPFD_CLOEXEC, 0);
    if (lock_) flock(fd_, LOCK_EX | LOCK_NB);
  }

  bool LeadsToFile(int fd) const {
    struct stat now{};
    return fstat(fd, &now) == 0 && now.st_dev == file_.st_dev &&
           now.st_ino == file_.st_ino;
  }

  const bool lock_;
  struct stat file_{};
  int fd_ = -1;
};

}  // namespace jfrw::internal

#endif  // JFRW_BASE_HELD_DESCRIPTOR_H_
