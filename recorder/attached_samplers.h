#ifndef JFRW_RECORDER_ATTACHED_SAMPLERS_H_
#define JFRW_RECORDER_ATTACHED_SAMPLERS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/owning_process.h"
#include "recorder/hooks.h"

namespace jfrw::internal {

// The samplers of one recorder, which must stop before it does. Thread-safe.
class AttachedSamplers : public Hooks {
 public:
  // The result shares in `owner`, which owns this. Only one at a time can have
  // a `kind` that is not empty. `stop` may be null.
  absl::StatusOr<Subscription> Add(const std::shared_ptr<void>& owner,
                                   std::string_view kind,
                                   std::function<void()> stop);
  void Remove(uint64_t id) noexcept override;

  void StopAll();

 private:
  struct Entry {
    const std::string kind;
    std::function<void()> stop;  // Guarded by the next.
    std::mutex mutex;
  };

  const OwningProcess process_;
  std::mutex mutex_;  // Guards what follows.
  std::map<uint64_t, std::shared_ptr<Entry>> entries_;
  uint64_t last_id_ = 0;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_ATTACHED_SAMPLERS_H_
