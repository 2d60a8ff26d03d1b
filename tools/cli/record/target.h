#ifndef JFRW_TOOLS_CLI_RECORD_TARGET_H_
#define JFRW_TOOLS_CLI_RECORD_TARGET_H_

#include <sys/types.h>

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/descriptor.h"

namespace jfrw::cli {

// A running JVM, perhaps in other namespaces or another user's.
struct Target {
  // Fails unless `pid` is a HotSpot JVM that we may look into.
  static absl::StatusOr<Target> Find(pid_t pid);

  // Asks the JVM to look for an attach request. Refuses if the signal would
  // kill it, as it does early in start-up and with -Xrs.
  absl::Status Nudge() const;

  // Runs `action` with the JVM's user and group, so that it can do nothing
  // there that the JVM could not, and the JVM accepts what it makes. Our
  // supplementary groups go for good if that is another user.
  absl::Status AsOwner(absl::FunctionRef<absl::Status()> action) const;

  // Opens an absolute path in its file system, following no symbolic link.
  absl::StatusOr<internal::Descriptor> OpenFolder(
      const std::string& path) const;

  // False if the other end of the socket is some other process.
  bool IsPeer(int socket) const;

  pid_t pid = 0;
  pid_t inner_pid = 0;  // As it sees itself.
  uid_t uid = 0;
  gid_t gid = 0;
  std::string agent_path;  // As it sees that, if it has our agent loaded.
  // Its folder in /proc, which a reused pid does not share.
  internal::Descriptor proc;
};

// A name for an open file that does not pass through the target's folders.
std::string PathOf(const internal::Descriptor& file);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_TARGET_H_
