#include "tools/cli/input_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/libc.h"
#include "base/status.h"
#include "tools/cli/open_chunk.h"

namespace jfrw::cli {

namespace fs = std::filesystem;
using internal::Descriptor;
using internal::Quote;

absl::StatusOr<std::vector<std::string>> RecordingsIn(
    const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    std::string file = entry.path().string();
    if (file.ends_with(".jfr") || file.ends_with(".jfr.zst"))
      files.push_back(std::move(file));
  }
  if (error)
    return internal::SystemError("cannot list " + Quote(folder), error.value());
  if (files.empty())
    return absl::NotFoundError(Quote(folder) + " has no .jfr or .jfr.zst file");
  std::ranges::sort(files);
  // A chunk that ends during the listing may be there under both its names.
  const auto repeats =
      std::ranges::unique(files, {}, [](const std::string& file) {
        return FinishedNameOf(file).value_or(file);
      });
  files.erase(repeats.begin(), repeats.end());
  return files;
}

absl::StatusOr<std::vector<std::string>> FilesOf(
    const std::vector<std::string>& inputs) {
  std::vector<std::string> files;
  for (const std::string& input : inputs) {
    files.push_back(input == "-" ? "/dev/stdin" : input);
    std::error_code unknown;
    if (!fs::is_directory(files.back(), unknown)) continue;
    JFRW_ASSIGN_OR_RETURN(const auto recordings, RecordingsIn(input));
    files.insert(files.end(), recordings.begin(), recordings.end());
  }
  return files;
}

absl::Status CheckDistinct(const std::vector<std::string>& paths) {
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::error_code missing;
    const fs::path real =
        path == "-" ? fs::path(path) : fs::canonical(path, missing);
    if (!missing && !seen.insert(real).second)
      return absl::InvalidArgumentError(Quote(path) + " is given twice");
  }
  return absl::OkStatus();
}

absl::StatusOr<InputFiles> InputFiles::Open(
    const std::vector<std::string>& operands, bool is_read_twice) {
  if (operands.empty()) return absl::InvalidArgumentError("give a recording");
  InputFiles result;
  std::vector<std::string> paths;
  std::error_code unknown;
  for (const std::string& operand : operands) {
    if (operand.empty())
      return absl::InvalidArgumentError("a recording's name is empty");
    if (operand == "-") {
      if (isatty(STDIN_FILENO) != 0)
        return absl::InvalidArgumentError(
            "stdin is a terminal; pipe a recording in, or name a file");
      paths.push_back(operand);
      result.files_.push_back({"stdin"});
    } else if (fs::is_directory(operand, unknown)) {
      JFRW_ASSIGN_OR_RETURN(const auto recordings, RecordingsIn(operand));
      for (const std::string& path : recordings) {
        paths.push_back(path);
        result.files_.push_back(
            {path, StablePathOf(path, result.copies_), /*may_vanish=*/true});
      }
    } else {
      paths.push_back(operand);
      result.files_.push_back({operand, operand});
    }
  }
  JFRW_RETURN_IF_ERROR(CheckDistinct(paths));
  bool has_pipe = false;
  for (File& file : result.files_) {
    const bool is_pipe = file.path.empty() || fs::is_other(file.path, unknown);
    if (is_pipe && is_read_twice) JFRW_RETURN_IF_ERROR(result.Spool(file));
    has_pipe |= is_pipe && !is_read_twice;
    const uint64_t size = fs::file_size(file.path, unknown);
    result.bytes_ += unknown ? 0 : size;
  }
  if (has_pipe) result.bytes_ = 0;
  return result;
}

absl::Status InputFiles::Spool(File& file) {
  Descriptor opened;
  if (!file.path.empty()) {
    JFRW_ASSIGN_OR_RETURN(opened, Descriptor::Open(file.path, O_RDONLY));
  }
  const int source = file.path.empty() ? STDIN_FILENO : opened.get();
  const std::string action = "cannot copy " + Quote(file.name) +
                             " to a temporary file, as --from and --to need";
  std::error_code unset;
  std::string name = fs::temp_directory_path(unset) / "jfrw-XXXXXX";
  const int copy = copies_.emplace_back(mkostemp(name.data(), O_CLOEXEC)).get();
  if (copy < 0) return internal::SystemError(action);
  unlink(name.c_str());
  std::string buffer(size_t{128} << 10, '\0');
  while (const ssize_t count =
             TEMP_FAILURE_RETRY(read(source, buffer.data(), buffer.size()))) {
    if (count < 0) return internal::SystemError(action);
    for (ssize_t done = 0; done < count;) {
      const ssize_t written =
          TEMP_FAILURE_RETRY(write(copy, &buffer[done], count - done));
      if (written < 0) return internal::SystemError(action);
      done += written;
    }
  }
  file.path = absl::StrCat("/proc/self/fd/", copy);
  return absl::OkStatus();
}

}  // namespace jfrw::cli
