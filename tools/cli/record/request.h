#ifndef JFRW_TOOLS_CLI_RECORD_REQUEST_H_
#define JFRW_TOOLS_CLI_RECORD_REQUEST_H_

#include <sys/types.h>

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "base/descriptor.h"
#include "tools/cli/record/outputs.h"

namespace jfrw::cli {

struct Reply {
  std::string answer;
  bool ended = false;  // The recording that the request began.
  // The file that the agent was given, if any, and its absolute path.
  internal::Descriptor file;
  std::string path;
};

// Options for the agent, and a new file for it to write.
class Request {
 public:
  // There is no file if `pattern` is empty. Its %p stands for `pid`.
  static absl::StatusOr<Request> Make(std::string options,
                                      const std::string& pattern, pid_t pid);

  // Prints the agent's warnings. A file already at the path is moved aside only
  // if the agent accepts.
  absl::StatusOr<Reply> Send(int socket);

 private:
  std::string options_;
  std::optional<ClaimedFile> output_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_REQUEST_H_
