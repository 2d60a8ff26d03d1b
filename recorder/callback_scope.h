#ifndef JFRW_RECORDER_CALLBACK_SCOPE_H_
#define JFRW_RECORDER_CALLBACK_SCOPE_H_

#include <atomic>
#include <cstdint>
#include <utility>

#include "recorder/buffers/producer_state.h"

namespace jfrw::internal {

// Marks the calling thread as running a recorder's callbacks, for a scope. A
// call that would wait for such a thread is refused on it.
class CallbackScope {
 public:
  // Tells a recorder from the others. It is never 0.
  using Owner = uint64_t;
  static Owner NewOwner() {
    static constinit std::atomic<Owner> last{0};
    return ++last;
  }

  static bool IsOpenFor(Owner owner) {
    return producer_state.callback_of == owner;
  }

  explicit CallbackScope(Owner owner)
      : outer_(std::exchange(producer_state.callback_of, owner)) {}
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;
  ~CallbackScope() { producer_state.callback_of = outer_; }

 private:
  const Owner outer_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_CALLBACK_SCOPE_H_
