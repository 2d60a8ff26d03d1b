#ifndef JFRW_TOOLS_CLI_RECORD_CHILDREN_H_
#define JFRW_TOOLS_CLI_RECORD_CHILDREN_H_

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/descriptor.h"

namespace jfrw::cli {

// A command that we run, and the processes that it leaves behind. Takes over
// our signals for good.
class Children {
 public:
  Children();

  // NotFound if there is no such program.
  absl::Status Run(std::vector<std::string> command);

  // Waits until a process ends, `other` is readable or `millis` have passed (-1
  // for no limit). Passes the signals that were sent to us alone on to the
  // command. The terminal's reach it by themselves, but for a hangup, which
  // goes to the session's leader.
  void Wait(int other, int millis);

  // The command's, as a shell gives it, once that has ended.
  std::optional<int> exit_status() const { return exit_status_; }
  bool any_running() const { return any_running_; }

 private:
  sigset_t original_mask_{};
  internal::Descriptor signals_;
  pid_t command_ = 0;
  std::optional<int> exit_status_;
  bool any_running_ = false;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_CHILDREN_H_
