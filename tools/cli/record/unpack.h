#ifndef JFRW_TOOLS_CLI_RECORD_UNPACK_H_
#define JFRW_TOOLS_CLI_RECORD_UNPACK_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace jfrw::cli {

// Returns the path of a file that holds `library`, and whose name starts with
// `name`. It stays for processes that outlive us, and later runs use it again.
// Every user can read it, and only ours can change it or list its folder. That
// folder keeps the libraries of the last few versions used.
absl::StatusOr<std::string> UnpackLibrary(std::string_view name,
                                          std::string_view library);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_UNPACK_H_
