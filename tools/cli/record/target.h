#ifndef JFRW_TOOLS_CLI_RECORD_TARGET_H_
#define JFRW_TOOLS_CLI_RECORD_TARGET_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/descriptor.h"

namespace jfrw::cli {

// A file's range in a process's memory.
struct MappedFile {
  std::string_view name() const {
    return std::string_view(path).substr(path.rfind('/') + 1);
  }

  uint64_t begin = 0;
  uint64_t end = 0;
  std::string path;  // As the process sees it.
  bool deleted = false;
};

// A process with HotSpot loaded, perhaps in other namespaces or another user's.
struct Target {
  // Fails unless `pid` is such a process and we may look into it. Waits briefly
  // for one that is just starting.
  static absl::StatusOr<Target> Find(pid_t pid);

  // Sets `uid` and `gid`. False if there is no such process.
  bool ReadOwner();
  // Sets `has_agent` and `agent`. Unavailable if it has no JVM's library.
  absl::Status ReadLibraries();

  // These read /proc on each call.
  absl::StatusOr<std::vector<MappedFile>> MappedFiles() const;
  // The words after `key`, such as "State:", in its status. Empty if missing.
  std::vector<std::string> StatusWords(std::string_view key) const;
  bool HasExited() const;

  // Runs `action` with the JVM's user and group, so that it can do nothing
  // there that the JVM could not, and the JVM accepts what it makes. Our
  // supplementary groups are dropped permanently if that is another user.
  absl::Status AsOwner(absl::FunctionRef<absl::Status()> action) const;

  // Opens an absolute path in its file system, following no symbolic link.
  absl::StatusOr<internal::Descriptor> OpenFolder(
      const std::string& path) const;

  // The first 4 MiB of a regular file, by the path that it would use and with
  // its rights. Empty if that cannot be read.
  std::string ReadFile(const std::string& path) const;

  // False if the other end of the socket is some other process.
  bool IsPeer(int socket) const;

  pid_t pid = 0;
  pid_t inner_pid = 0;  // As it sees itself.
  uid_t uid = 0;
  gid_t gid = 0;
  bool is_launcher = false;  // Else a program that embeds the JVM.
  bool has_agent = false;
  // Our agent, unless it has none or that file has been replaced.
  std::optional<MappedFile> agent;
  // Its folder in /proc, which a reused pid does not share.
  internal::Descriptor proc;
};

// Whether the program is one of the JDK's launchers, such as java or javac.
bool IsJdkLauncher(const std::string& path);

// Starts the name of each copy of the agent that is put in a target's folders.
inline constexpr std::string_view kAgentCopyPrefix = "libjfrw_agent-";

// A new name that nobody can guess.
std::string RandomName(std::string_view prefix, std::string_view suffix);

// A name for an open file that does not pass through the target's folders.
std::string PathOf(const internal::Descriptor& file);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_TARGET_H_
