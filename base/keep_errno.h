#ifndef JFRW_BASE_KEEP_ERRNO_H_
#define JFRW_BASE_KEEP_ERRNO_H_

#include <cerrno>

namespace jfrw::internal {

// Restores errno at the end of a scope. Async-signal-safe.
class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  const int saved_ = errno;
};

}  // namespace jfrw::internal

#endif  // JFRW_BASE_KEEP_ERRNO_H_
