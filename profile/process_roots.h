#ifndef JFRW_PROFILE_PROCESS_ROOTS_H_
#define JFRW_PROFILE_PROCESS_ROOTS_H_

#include <cstdint>

#include "profile/profile.h"

namespace jfrw::profile {

enum class ProcessRoots : uint8_t {
  kNone,
  kProgram,  // "[cc1]", which all runs of a program share.
  kProcess,  // "[4242 cc1 -O2 a.c]".
};

// If the profile has several processes, puts a frame that names its process at
// the root of each stack in the views' `by_stack` and `moments`, and clears
// `by_process`. It is not for a profile with Detail::kThreads.
void AddProcessRoots(Profile& profile, ProcessRoots roots);

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_PROCESS_ROOTS_H_
