#ifndef JFRW_SAMPLERS_READABLE_H_
#define JFRW_SAMPLERS_READABLE_H_

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

#include "base/keep_errno.h"

namespace jfrw::internal {

inline constexpr uintptr_t kPageBytes = 4096;

// Whether the page that holds `address` can be read at this moment.
// Async-signal-safe; one system call.
inline bool IsReadable(uintptr_t address) noexcept {
  const uintptr_t page = address & ~(kPageBytes - 1);
  const KeepErrno keep_errno;
  // The kernel reads the mask before it refuses the operation. Unlike
  // process_vm_readv(), this call is one that no sandbox forbids.
  constexpr int kNoSuchOperation = -1;
  constexpr long kMaskBytes = 8;
  return page != 0 &&
         syscall(SYS_rt_sigprocmask, kNoSuchOperation, page, nullptr,
                 kMaskBytes) != 0 &&
         errno == EINVAL;
}

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_READABLE_H_
