#ifndef JFRW_SAMPLERS_CORE_INTERRUPTED_CALL_H_
#define JFRW_SAMPLERS_CORE_INTERRUPTED_CALL_H_

#include <cstdint>

namespace jfrw::internal {

// A system call that was blocked until the signal came.
struct InterruptedCall {
  uintptr_t return_address;
  bool restarts;  // Otherwise it fails with EINTR.
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_INTERRUPTED_CALL_H_
