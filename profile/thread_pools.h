#ifndef JFRW_PROFILE_THREAD_POOLS_H_
#define JFRW_PROFILE_THREAD_POOLS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace jfrw::profile {

// Groups the threads whose names differ at most in their last number.
struct ThreadPools {
  struct Pool {
    // As "http-nio-8080-exec-*", which --thread takes. It has no star if all of
    // its threads have one name.
    std::string name;
    std::vector<uint32_t> threads;  // Indexes of Profile::threads.
  };

  static ThreadPools Of(const Profile& profile);

  std::vector<Pool> pools;
  std::vector<uint32_t> pool_of;  // By thread, an index of `pools`.
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_THREAD_POOLS_H_
