#ifndef JFRW_SAMPLERS_JVM_STACKS_SAFEPOINT_BIAS_H_
#define JFRW_SAMPLERS_JVM_STACKS_SAFEPOINT_BIAS_H_

#include <atomic>
#include <cstdint>

#include "absl/status/status.h"
#include "recorder/recorder.h"
#include "samplers/jvm/hotspot/code_cache.h"
#include "samplers/jvm/hotspot/jvm.h"

namespace jfrw::jvm {

// An nmethod that was compiled without DebugNonSafepoints has PcDescs only at
// safepoints, so a sample in it gets the inlined frames of the next one. Only
// deoptimizing it would fix that. This turns the flag on for later
// compilations, and writes how many stacks are affected as jfrw.SafepointBias.
class SafepointBias {
 public:
  // Turns the flag on, unless the user has set it. That changes what the
  // compilers record, and not the code. Calls for one JVM must not overlap.
  explicit SafepointBias(const Jvm& jvm);

  // Once the JVM is live and the fault guard is installed. `recorder` must
  // outlive every Count().
  absl::Status Start(const CodeCache& code, Recorder& recorder);

  // Counts a stack. `nmethod` is Walk::nmethod_between_safepoints().
  // Async-signal-safe.
  void Count(uint32_t nmethod) noexcept;

 private:
  bool flag_is_on_;
  Event<int64_t, int64_t> event_;
  // The highest CodeBlob::Identity() that is affected, or 0. Publishes
  // `event_`.
  std::atomic<uint32_t> newest_affected_{0};
  // Since the last event: stacks in the low half, affected ones in the high.
  std::atomic<uint64_t> counts_{0};
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_STACKS_SAFEPOINT_BIAS_H_
