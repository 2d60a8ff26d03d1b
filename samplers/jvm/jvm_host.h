#ifndef JFRW_SAMPLERS_JVM_JVM_HOST_H_
#define JFRW_SAMPLERS_JVM_JVM_HOST_H_

#include <atomic>
#include <csignal>
#include <memory>
#include <vector>

#include "samplers/core/host.h"
#include "samplers/jvm/hotspot/jvm.h"

namespace jfrw::jvm {

// A JVM, as what sessions record: at most kMaxSessions at once. Use it in
// Agent_OnLoad, or on an attached thread. Calls to it and to its sessions must
// not overlap.
class JvmHost final : public internal::Host {
 public:
  explicit JvmHost(const Vm& vm) : jvm_(vm) {}

  const Vm& vm() const { return jvm_.vm; }

  // Once, as soon as the JVM is live. A session that began before then gets the
  // JVM's events from now on.
  void OnLive(JNIEnv* jni);

  // At VMDeath. It may overlap other calls.
  void OnDeath() { is_dying_.store(true); }

  // At launch, for a session that will sample CPU once the JVM is live. The
  // code that is compiled until then gets exact stacks too.
  void ExpectCpuSamples() const;

  absl::StatusOr<int> ReserveSignal(int wanted) override;
  // Terminal libraries take SIGWINCH over.
  int descriptor_signal() const override { return SIGURG; }
  absl::StatusOr<std::shared_ptr<internal::Sources>> Prepare(
      const Options& options) override;

 private:
  class JvmSources;

  Jvm jvm_;
  bool is_live_ = false;
  std::atomic<bool> is_dying_{false};
  std::vector<std::weak_ptr<JvmSources>> sources_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JVM_HOST_H_
