#ifndef JFRW_TOOLS_CLI_OPEN_CHUNK_H_
#define JFRW_TOOLS_CLI_OPEN_CHUNK_H_

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace jfrw::cli {

// The name that the file of a repository's open chunk gets when the chunk ends.
// Nothing for any other path.
std::optional<std::string> FinishedNameOf(const std::string& path);

// A path that has the content of `path` and keeps it. An open chunk grows and
// is renamed, so it is copied to a temporary file, which `copies` then owns.
std::string StablePathOf(const std::string& path,
                         std::vector<internal::Descriptor>& copies);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_OPEN_CHUNK_H_
