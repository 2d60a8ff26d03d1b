#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>

#include "base/keep_errno.h"
#include "base/thread.h"
#include "samplers/native/native_stacks.h"

namespace jfrw {

namespace {

// By syscall(), because libc's wrappers are cancellation points.
bool ReadThroughPipe(char* to, const char* from, size_t size) {
  constexpr size_t kAlwaysFits = 4096;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return false;
  bool whole = true;
  for (size_t done = 0; whole && done < size; done += kAlwaysFits) {
    const auto part = static_cast<long>(std::min(size - done, kAlwaysFits));
    whole = syscall(SYS_write, ends[1], from + done, part) == part &&
            syscall(SYS_read, ends[0], to + done, part) == part;
  }
  for (const int end : ends) syscall(SYS_close, end);
  return whole;
}

}  // namespace

bool NativeStacks::Read(void* to, const void* from, size_t size) noexcept {
  const internal::KeepErrno keep_errno;
  const iovec local{to, size};
  const iovec remote{const_cast<void*>(from), size};
  // By the thread's id, because the process's fails once main has exited.
  const long copied = syscall(SYS_process_vm_readv, internal::CurrentThreadId(),
                              &local, 1L, &remote, 1L, 0L);
  if (copied >= 0) return static_cast<size_t>(copied) == size;
  return errno != EFAULT && errno != EINVAL &&
         ReadThroughPipe(static_cast<char*>(to), static_cast<const char*>(from),
                         size);
}

}  // namespace jfrw
