#include "tools/cli/output_file.h"

#include <filesystem>
#include <system_error>

#include "base/status.h"

namespace jfrw::cli {

absl::StatusOr<OutputFile> OutputFile::Create(
    const std::string& path, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(path, input, missing)) {
      return absl::InvalidArgumentError(internal::Quote(path) +
                                        " is an input; write to another file");
    }
  }
  OutputFile output;
  JFRW_ASSIGN_OR_RETURN(output.file_, internal::RealFileSystem()->Create(path));
  return output;
}

absl::Status OutputFile::Append(std::string_view bytes) {
  JFRW_RETURN_IF_ERROR(file_->WriteAt(size_, bytes));
  size_ += bytes.size();
  return absl::OkStatus();
}

}  // namespace jfrw::cli
