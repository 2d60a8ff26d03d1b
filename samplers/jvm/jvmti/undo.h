#ifndef JFRW_SAMPLERS_JVM_JVMTI_UNDO_H_
#define JFRW_SAMPLERS_JVM_JVMTI_UNDO_H_

#include <functional>
#include <utility>

#include "base/status.h"

namespace jfrw::jvm {

// Gives up one session's part in something that the JVM's sessions share, when
// it is destroyed or assigned to. Nothing is thrown.
class [[nodiscard]] Undo {
 public:
  Undo() = default;
  explicit Undo(std::function<void()> action) : action_(std::move(action)) {}
  Undo(Undo&& other) noexcept { action_.swap(other.action_); }
  Undo& operator=(Undo other) noexcept {
    action_.swap(other.action_);
    return *this;
  }
  ~Undo() {
    if (action_) internal::NoThrow(action_);
  }

 private:
  std::function<void()> action_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JVMTI_UNDO_H_
