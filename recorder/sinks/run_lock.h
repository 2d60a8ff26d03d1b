#ifndef JFRW_RECORDER_SINKS_RUN_LOCK_H_
#define JFRW_RECORDER_SINKS_RUN_LOCK_H_

#include <fcntl.h>

#include <cstdint>
#include <string>

#include "base/descriptor.h"
#include "base/held_descriptor.h"

namespace jfrw::internal {

// Says that a run is writing to a repository, to any process on this machine
// whatever its namespaces. It is a lock on one byte of the folder itself, at
// the run's start time, so a kill leaves nothing behind. Needs Linux 3.15.
class RunLock {
 public:
  RunLock(const std::string& folder, int64_t run_nanos)
      : held_(Acquire(folder, run_nanos), /*lock=*/false) {}

  static bool IsHeld(int folder, int64_t run_nanos) {
    struct flock byte = Byte(F_WRLCK, run_nanos);
    return fcntl(folder, kGetLock, &byte) == 0 && byte.l_type != F_UNLCK;
  }

 private:
  // F_OFD_GETLK and F_OFD_SETLK, which glibc 2.17 does not define.
  static constexpr int kGetLock = 36;
  static constexpr int kSetLock = 37;

  static struct flock Byte(int16_t type, int64_t offset) {
    return {
        .l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  }

  static Descriptor Acquire(const std::string& folder, int64_t run_nanos) {
    Descriptor fd(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct flock byte = Byte(F_RDLCK, run_nanos);
    fcntl(fd.get(), kSetLock, &byte);
    return fd;
  }

  HeldDescriptor held_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_RUN_LOCK_H_
