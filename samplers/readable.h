#ifndef JFRW_SAMPLERS_READABLE_H_
#define JFRW_SAMPLERS_READABLE_H_

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

#include "base/keep_errno.h"

namespace jfrw::internal {

// The smallest page. Larger ones are multiples of it, so it is a safe unit for
// checking and copying memory, but not for aligning a mapping.
inline constexpr uintptr_t kPageBytes = 4096;

// Whether the page that holds `address` can be read at this moment.
// Async-signal-safe; one system call.
inline bool IsReadable(uintptr_t address) noexcept {
  const uintptr_t page = address & ~(kPageBytes - 1);
  const KeepErrno keep_errno;
  // rt_sigprocmask() reads the mask (EFAULT) before it rejects an invalid `how`
  // (EINVAL). Unlike process_vm_readv(), this call is one that no sandbox
  // forbids.
  constexpr int kNoSuchOperation = -1;
  constexpr long kMaskBytes = 8;
  return page != 0 &&
         syscall(SYS_rt_sigprocmask, kNoSuchOperation, page, nullptr,
                 kMaskBytes) != 0 &&
         errno == EINVAL;
}

// Whether the aligned word at `address` can be read and is `value`. The kernel
// compares, so another thread may be unmapping the page. Async-signal-safe; one
// system call.
inline bool HoldsWord(uintptr_t address, uint32_t value) noexcept {
  const KeepErrno keep_errno;
  // It wakes and requeues no waiters.
  return syscall(SYS_futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, address,
                 value) == 0;
}

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_READABLE_H_
