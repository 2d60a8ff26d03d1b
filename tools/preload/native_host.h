#ifndef JFRW_TOOLS_PRELOAD_NATIVE_HOST_H_
#define JFRW_TOOLS_PRELOAD_NATIVE_HOST_H_

#include <atomic>
#include <csignal>
#include <memory>

#include "samplers/core/host.h"

namespace jfrw::preload {

// A native program, as what a session records. Its threads may be about to use
// a session at any time, so neither this nor a session that has started may be
// destroyed.
class NativeHost final : public internal::Host {
 public:
  absl::StatusOr<int> ReserveSignal(int wanted) override;
  // Go and PostgreSQL depend on SIGURG.
  int descriptor_signal() const override { return SIGWINCH; }
  absl::StatusOr<std::shared_ptr<internal::Sources>> Prepare(
      const Options& options) override;

  // Where the program's threads announce themselves, or null. Any thread.
  internal::ThreadRegistry* threads() const { return threads_.load(); }

 private:
  class NativeSources;

  std::atomic<internal::ThreadRegistry*> threads_{nullptr};
};

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_NATIVE_HOST_H_
