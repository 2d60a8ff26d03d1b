#include "profile/lock_parks.h"

#include <string_view>

#include "absl/strings/match.h"

namespace jfrw::profile {
namespace {

bool IsLockClass(std::string_view name) {
  return (absl::StrContains(name, "Lock") || absl::StrContains(name, "Mutex") ||
          absl::StrContains(name, "Semaphore")) &&
         !absl::StrContains(name, "Condition");
}

// Whether `stack` acquires a queued synchronizer in exclusive mode.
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

}  // namespace

void LockParkFilter::StartChunk(const format::Chunk& chunk) {
  // jfrw records a park only if it is on a lock. In a merged file every chunk
  // declares jfrw's types, but only its own chunks have this event.
  keeps_all_ = false;
  const format::Type* const clock = chunk.FindType("jfrw.Clock");
  if (clock == nullptr || chunk.FindType("jdk.ThreadPark") == nullptr) return;
  chunk.ForEachEvent([&](const format::Type& type, const format::ReadValue&) {
    keeps_all_ |= &type == clock;
  });
}

bool LockParkFilter::IsOnALock(const Event& park) {
  if (park.group) {
    const auto [known, is_new] = by_class_.try_emplace(*park.group);
    if (is_new) known->second = IsLockClass(profile_.names[*park.group]);
    if (known->second) return true;
  }
  const auto [known, is_new] = by_stack_.try_emplace(park.stack);
  if (is_new)
    known->second = AcquiresExclusively(profile_, profile_.stacks[park.stack]);
  return known->second;
}

bool IsLockingCode(const Profile& profile, const Profile::Method& method) {
  const std::string& type = profile.names[method.class_name];
  return type.starts_with("java.util.concurrent.locks.") ||
         type.starts_with("java.util.concurrent.Semaphore") ||
         (type.ends_with(".misc.Unsafe") &&
          profile.names[method.name] == "park");
}

}  // namespace jfrw::profile
