#ifndef JFRW_RECORDER_FLUSH_HOOKS_H_
#define JFRW_RECORDER_FLUSH_HOOKS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "base/owning_process.h"
#include "recorder/hooks.h"

namespace jfrw::internal {

// The hooks of one recorder. Calls to them never overlap. Thread-safe.
class FlushHooks : public Hooks,
                   public std::enable_shared_from_this<FlushHooks> {
 public:
  Subscription Add(
      std::function<void(FlushReason)> hook,
      std::function<bool()> needs_period = [] { return true; });
  void Remove(uint64_t id) noexcept override;
  bool empty();
  // Whether some hook may need its call at each period. It does not wait.
  bool NeedPeriod();

  void Call(FlushReason reason) noexcept;
  // For the writer, which must not wait: does nothing during another call.
  void TryCall(FlushReason reason) noexcept;

 private:
  struct Hook {
    std::function<void(FlushReason)> call;
    std::function<bool()> needs_period;
  };

  void CallLocked(FlushReason reason) noexcept;

  const OwningProcess process_;
  std::mutex mutex_;  // Guards what follows, and is held during a call.
  std::map<uint64_t, Hook> hooks_;
  uint64_t last_id_ = 0;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_FLUSH_HOOKS_H_
