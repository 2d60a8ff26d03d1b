#ifndef JFRW_TESTS_SUPPORT_SANITIZERS_H_
#define JFRW_TESTS_SUPPORT_SANITIZERS_H_

// Under --config=asan our shared libraries load only into a process that has
// ASan's runtime preloaded. In other builds, these functions add nothing.

#include <string>
#include <vector>

namespace jfrw::test {

#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kHasAsan = true;
#else
inline constexpr bool kHasAsan = false;
#endif

// "LD_PRELOAD=...", for one of our libraries.
std::string PreloadVariable(const std::string& library);

// A command that runs `command`, with the same pid, so that it can load them.
std::vector<std::string> WithSanitizerRuntime(std::vector<std::string> command);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SUPPORT_SANITIZERS_H_
