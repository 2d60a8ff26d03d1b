#ifndef JFRW_BASE_OWNING_PROCESS_H_
#define JFRW_BASE_OWNING_PROCESS_H_

#include <unistd.h>

#include "absl/status/status.h"

namespace jfrw::internal {

// Remembers which process made an object. A forked child has a copy of the
// object but not its threads, and its mutexes may be locked for ever, so
// check before touching either.
class OwningProcess {
 public:
  bool IsCurrent() const { return getpid() == pid_; }

  absl::Status Check() const {
    if (IsCurrent()) return absl::OkStatus();
    return absl::FailedPreconditionError(
        "the recording belongs to the parent process; start a new one after "
        "fork()");
  }

 private:
  const pid_t pid_ = getpid();
};

}  // namespace jfrw::internal

#endif  // JFRW_BASE_OWNING_PROCESS_H_
