#ifndef JFRW_RECORDER_HOOKS_H_
#define JFRW_RECORDER_HOOKS_H_

#include <cstdint>
#include <utility>

#include "recorder/subscription.h"

namespace jfrw::internal {

// What a Subscription keeps a hook in.
class Hooks {
 public:
  virtual ~Hooks() = default;

  // Waits for a call that is under way.
  virtual void Remove(uint64_t id) noexcept = 0;

 protected:
  static Subscription Subscribe(std::shared_ptr<Hooks> self, uint64_t id) {
    Subscription subscription;
    subscription.hooks_ = std::move(self);
    subscription.id_ = id;
    return subscription;
  }
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_HOOKS_H_
