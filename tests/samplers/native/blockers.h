// Functions that block in ways that leave the frame pointer and the link
// register unsaved. blockers.cc is compiled
// once for each set of flags.
#ifndef JFRW_TESTS_SAMPLERS_NATIVE_BLOCKERS_H_
#define JFRW_TESTS_SAMPLERS_NATIVE_BLOCKERS_H_

#include <vector>

namespace blockers {

struct Scene {
  const char* name;
  void (*run)(int fd);  // Blocks until `fd` is readable.
  const char* path;     // Part of its stack: "function;", leaf first.
  // The stack alone cannot tell stale frames from live ones.
  bool may_be_ambiguous = false;
  // Only a link register names the caller of syscall(): it is not called
  // directly, or the size of its frame varies.
  bool hides_caller_of_leaf = false;
};

std::vector<Scene> Unoptimized();
std::vector<Scene> WithFramePointers();
std::vector<Scene> WithoutFramePointers();
std::vector<Scene> WithStackProbes();
std::vector<Scene> ThroughWrapper();

}  // namespace blockers

#endif  // JFRW_TESTS_SAMPLERS_NATIVE_BLOCKERS_H_
