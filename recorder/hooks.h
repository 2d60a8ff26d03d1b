#ifndef JFRW_RECORDER_HOOKS_H_
#define JFRW_RECORDER_HOOKS_H_

#include <cstdint>

#include "recorder/subscription.h"

namespace jfrw::internal {

// What a Subscription keeps a hook in.
class Hooks : public std::enable_shared_from_this<Hooks> {
 public:
  virtual ~Hooks() = default;

  // Waits for a call that is under way.
  virtual void Remove(uint64_t id) noexcept = 0;

 protected:
  Subscription Subscribe(uint64_t id) {
    Subscription subscription;
    subscription.hooks_ = shared_from_this();
    subscription.id_ = id;
    return subscription;
  }
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_HOOKS_H_
