#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_FAULT_GUARD_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_FAULT_GUARD_H_

#include <ucontext.h>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace jfrw::jvm {

// Puts our handler for SIGSEGV and SIGBUS in front of the JVM's, permanently.
// It forwards every fault outside Guarded(). Call it once the JVM has its own.
absl::Status InstallFaultGuard();

// Runs `body`, and returns false if a bad read ended it. `body` is then left
// without unwinding, so it must own nothing. `interrupted` is the context of
// the handler that calls this, or null outside one. Async-signal-safe.
bool Guarded(const ucontext_t* interrupted,
             absl::FunctionRef<void()> body) noexcept;

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_FAULT_GUARD_H_
