#include "tools/cli/profile/lock_parks.h"

#include "absl/strings/match.h"

namespace jfrw::cli {

bool IsLockClass(std::string_view name) {
  return (absl::StrContains(name, "Lock") || absl::StrContains(name, "Mutex") ||
          absl::StrContains(name, "Semaphore")) &&
         !absl::StrContains(name, "Condition");
}

bool AcquiresExclusively(const Profile& profile, const Profile::Stack& stack) {
  // The synchronizer's outermost frame is the method that its subclass called.
  std::string_view entry;
  for (const uint32_t frame : stack.frames) {
    const Profile::Method& method = profile.MethodOf(frame);
    if (!IsLockingCode(profile, method)) break;
    if (profile.names[method.class_name].starts_with(
            "java.util.concurrent.locks.AbstractQueued")) {
      entry = profile.names[method.name];
    }
  }
  return entry == "acquire" || entry == "acquireInterruptibly" ||
         entry == "tryAcquireNanos";
}

bool IsLockingCode(const Profile& profile, const Profile::Method& method) {
  const std::string& type = profile.names[method.class_name];
  return type.starts_with("java.util.concurrent.locks.") ||
         type.starts_with("java.util.concurrent.Semaphore") ||
         (type.ends_with(".misc.Unsafe") &&
          profile.names[method.name] == "park");
}

}  // namespace jfrw::cli
