// The libraries that the command carries inside it.
#ifndef JFRW_TOOLS_CLI_RECORD_LIBRARIES_H_
#define JFRW_TOOLS_CLI_RECORD_LIBRARIES_H_

#include <cstdint>
#include <string_view>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" const char jfrw_agent_begin[], jfrw_agent_end[], jfrw_malloc_begin[],
    jfrw_malloc_end[], jfrw_preload_begin[], jfrw_preload_end[];
// NOLINTEND(readability-identifier-naming)

namespace jfrw::cli {

inline std::string_view BytesBetween(const char* begin, const char* end) {
  return {begin, reinterpret_cast<uintptr_t>(end) -
                     reinterpret_cast<uintptr_t>(begin)};
}

inline std::string_view AgentLibrary() {
  return BytesBetween(jfrw_agent_begin, jfrw_agent_end);
}
inline std::string_view MallocLibrary() {
  return BytesBetween(jfrw_malloc_begin, jfrw_malloc_end);
}
inline std::string_view PreloadLibrary() {
  return BytesBetween(jfrw_preload_begin, jfrw_preload_end);
}

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_LIBRARIES_H_
