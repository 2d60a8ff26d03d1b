#ifndef JFRW_RECORDER_PERIODIC_HOOKS_H_
#define JFRW_RECORDER_PERIODIC_HOOKS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "absl/functional/function_ref.h"
#include "base/owning_process.h"
#include "base/wakeup.h"
#include "recorder/catalog.h"
#include "recorder/hooks.h"

namespace jfrw::internal {

// The callbacks of periodic events. Any thread adds and removes them, and the
// writer calls those whose event is enabled.
class PeriodicHooks : public Hooks,
                      public std::enable_shared_from_this<PeriodicHooks> {
 public:
  Subscription Add(const DeclaredEvent& event, std::function<void()> callback);
  void Remove(uint64_t id) noexcept override;

  // Whether any is called at a chunk's start or end.
  bool FollowChunks() const;

  // Calls those whose period has passed, and returns when the next one's does.
  SteadyClock::time_point CallDue(SteadyClock::time_point now);
  // Calls each at most once for a `chunk`, which is never 0.
  void CallAtChunkStart(uint32_t chunk);
  void CallAtChunkEnd();

 private:
  struct Hook {
    const DeclaredEvent& event;
    const std::function<void()> callback;
    // Guards the rest, and is held during a call, which may remove the hook.
    std::recursive_mutex mutex;
    SteadyClock::time_point last_due = SteadyClock::now();
    uint32_t last_chunk = 0;
    bool removed = false;
  };

  void CallIf(absl::FunctionRef<bool(Hook&, Period)> is_due);

  const OwningProcess process_;
  mutable std::mutex mutex_;  // Guards what follows.
  std::map<uint64_t, std::shared_ptr<Hook>> hooks_;
  uint64_t last_id_ = 0;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_PERIODIC_HOOKS_H_
