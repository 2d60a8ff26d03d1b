#ifndef JFRW_TOOLS_CLI_REWRITE_FILES_H_
#define JFRW_TOOLS_CLI_REWRITE_FILES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "profile/rewrite/rewriter.h"
#include "tools/cli/output_file.h"

namespace jfrw::cli {

// The inputs and the output of a command that rewrites recordings.
class RewriteFiles {
 public:
  // Each of `recordings` is a file, plain or compressed, or a repository's
  // folder. `other_inputs` are further files that the output derives from. The
  // output is compressed if its name ends in ".zst".
  static absl::StatusOr<RewriteFiles> Open(
      const std::vector<std::string>& recordings,
      std::vector<std::string> other_inputs, const std::string& output);

  std::vector<rewrite::Input>& inputs() { return inputs_; }

  // Rewrites inputs(), of which `survey` is the survey. The output appears only
  // if this succeeds.
  absl::StatusOr<rewrite::Totals> Write(const rewrite::Survey& survey,
                                        rewrite::Options options);

 private:
  std::vector<rewrite::Input> inputs_;
  OutputFile output_;
  bool compresses_ = false;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_REWRITE_FILES_H_
