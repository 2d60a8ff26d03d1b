#ifndef JFRW_TOOLS_CLI_PROFILE_LOCK_PARKS_H_
#define JFRW_TOOLS_CLI_PROFILE_LOCK_PARKS_H_

// The JDK records every park: on locks, but also on conditions, latches,
// futures and idle pools. Either of these shows that a park was a wait for a
// lock.

#include <string_view>

#include "tools/cli/profile/profile.h"

namespace jfrw::cli {

// By the name of the class that the thread parked on.
bool IsLockClass(std::string_view name);

// Whether `stack` acquires a queued synchronizer in exclusive mode.
bool AcquiresExclusively(const Profile& profile, const Profile::Stack& stack);

// Whether `method` is part of the JDK's own locking.
bool IsLockingCode(const Profile& profile, const Profile::Method& method);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PROFILE_LOCK_PARKS_H_
