#ifndef JFRW_RECORDER_RETAINED_STACK_H_
#define JFRW_RECORDER_RETAINED_STACK_H_

#include <utility>

#include "recorder/types.h"

namespace jfrw {

namespace internal {
class StackStore;
}

// A counted reference to a stack, from Recorder::RetainStack(). The stack keeps
// its names for as long as it is held, whatever becomes of its code. Destroy it
// before its recorder. Async-signal-safe.
class RetainedStack {
 public:
  RetainedStack() = default;
  RetainedStack(RetainedStack&& other) noexcept { *this = std::move(other); }
  RetainedStack& operator=(RetainedStack&& other) noexcept {
    std::swap(store_, other.store_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~RetainedStack();

  explicit operator bool() const noexcept { return store_ != nullptr; }

  // For CommitOptions::stack_handle, until this object is destroyed.
  StackHandle handle() const noexcept { return handle_; }

 private:
  friend class internal::StackStore;
  RetainedStack(internal::StackStore* store, StackHandle handle)
      : store_(store), handle_(handle) {}

  internal::StackStore* store_ = nullptr;
  StackHandle handle_;
};

}  // namespace jfrw

#endif  // JFRW_RECORDER_RETAINED_STACK_H_
