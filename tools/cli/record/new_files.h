#ifndef JFRW_TOOLS_CLI_RECORD_NEW_FILES_H_
#define JFRW_TOOLS_CLI_RECORD_NEW_FILES_H_

#include <cstdint>
#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace jfrw::cli {

// Finds the recordings that a command's processes write for one `file` or
// `repository` option, under any of the names that they may give them.
class NewFiles {
 public:
  // Notes which are there already. `pattern` is absolute, or empty for none.
  explicit NewFiles(const std::string& pattern);

  // Those that are new or have changed, the shortest name first.
  std::vector<std::string> List() const;

 private:
  using Version = std::tuple<uint64_t, int64_t, int64_t>;  // Inode and time.
  static Version VersionOf(const std::string& path);

  std::vector<std::string> globs_;
  std::set<Version> earlier_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_NEW_FILES_H_
