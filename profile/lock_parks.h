#ifndef JFRW_PROFILE_LOCK_PARKS_H_
#define JFRW_PROFILE_LOCK_PARKS_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/event.h"
#include "profile/profile.h"

namespace jfrw::profile {

// Drops the parks that are not waits for a lock. The JDK records every park: on
// locks, but also on conditions, latches, futures and in idle pools. One is
// kept if its blocker's class is named like a lock, or if its stack acquires a
// queued synchronizer in exclusive mode.
class LockParkFilter {
 public:
  explicit LockParkFilter(const Profile& profile) : profile_(profile) {}

  void StartChunk(const format::Chunk& chunk);

  bool Keeps(const Event& event) {
    return !event.source->only_parks_on_locks || keeps_all_ || IsOnALock(event);
  }

 private:
  bool IsOnALock(const Event& park);

  const Profile& profile_;
  bool keeps_all_ = false;
  absl::flat_hash_map<Profile::Name, bool> by_class_;
  absl::flat_hash_map<uint32_t, bool> by_stack_;
};

// Whether `method` is part of the JDK's own locking.
bool IsLockingCode(const Profile& profile, const Profile::Method& method);

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_LOCK_PARKS_H_
