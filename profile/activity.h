#ifndef JFRW_PROFILE_ACTIVITY_H_
#define JFRW_PROFILE_ACTIVITY_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "profile/code_kinds.h"
#include "profile/event.h"
#include "profile/profile.h"

namespace jfrw::profile {

// Tells the wall-clock samples of threads that wait for work from those of
// threads whose work waits. It goes by the names of frames and threads. A wait
// that it does not recognize, or that is in a span, is not idle.
class ActivityClassifier {
 public:
  explicit ActivityClassifier(const Profile& profile)
      : profile_(profile), kinds_(profile) {}

  Activity Of(const Event& event) {
    return event.source->is_wall_clock || event.state == ThreadState::kSleeping
               ? OfWallSample(event)
               : Activity::kRunning;
  }

 private:
  // When a frame shows that its thread is idle.
  enum class IdleRule : uint8_t {
    kNever,
    kAlways,
    kIfItBlocks,  // It also runs tasks, so it must be what blocks.
    kIfShallow,   // A request may call it too, from a deeper stack.
    kIfNative,  // It starts the JVM's threads, so there must be no Java frame.
  };
  struct StackFacts {
    bool is_blocked = false;  // Its innermost named frame is a way to wait.
    bool is_managed = false;
    bool is_idle = false;
  };

  Activity OfWallSample(const Event& event);
  IdleRule RuleOf(uint32_t frame);
  bool HasJvmThreadName(uint32_t thread);
  StackFacts FactsOf(uint32_t stack);
  bool IsIdleByRule(const Profile::Stack& stack, bool is_managed);
  bool IsIdleNativeWorker(const Profile::Stack& stack);

  const Profile& profile_;
  CodeKinds kinds_;
  std::vector<std::optional<IdleRule>> by_frame_;
  std::vector<std::optional<bool>> by_thread_;
  std::vector<std::optional<StackFacts>> by_stack_;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_ACTIVITY_H_
