#ifndef JFRW_TOOLS_CLI_PUSH_RELEASE_MEMORY_H_
#define JFRW_TOOLS_CLI_PUSH_RELEASE_MEMORY_H_

namespace jfrw::cli {

// Gives back the heap's free pages, and unmaps the clean pages of code, which
// are mapped again when they are used. Loading libcurl and its dependencies
// touches megabytes of them that a sidecar never needs again.
void ReleaseMemory();

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_RELEASE_MEMORY_H_
