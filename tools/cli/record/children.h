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

// A command that we run, and the processes that it leaves behind. It blocks the
// signals that would end us, and never unblocks them.
class Children {
 public:
  Children();

  // NotFound if there is no such program.
  absl::Status Run(std::vector<std::string> command);

  // Waits until a process ends, `other` is readable or `millis` have passed (-1
  // for no limit). Forwards to the command the signals that were sent only to
  // us. The terminal sends its signals to both of us, except SIGHUP, which goes
  // to the session leader.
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
