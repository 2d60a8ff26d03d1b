#include "tools/cli/output_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <system_error>

#include "base/status.h"

namespace jfrw::cli {
namespace {

// False if the open file is known to be in another folder than `path`.
bool IsInFolderOf(int fd, const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code unknown;
  const fs::path actual =
      fs::read_symlink("/proc/self/fd/" + std::to_string(fd), unknown);
  return unknown || fs::equivalent(actual.parent_path(),
                                   fs::absolute(path).parent_path(), unknown);
}

// The permissions that a file of `group` may have if it is made from `input`.
mode_t PermittedBy(const std::string& input, gid_t group) {
  struct stat status{};
  if (stat(input.c_str(), &status) != 0) return S_IRWXU;
  bool group_reads = (status.st_mode & S_IRGRP) != 0;
  bool others_read = (status.st_mode & S_IROTH) != 0;
  // If the groups differ, a user may be "group" for one file and "other" for
  // the other, so both must be able to read the input.
  if (status.st_gid != group) group_reads = others_read &= group_reads;
  return S_IRWXU | (group_reads ? S_IRWXG : 0) | (others_read ? S_IRWXO : 0);
}

}  // namespace

absl::StatusOr<OutputFile> OutputFile::Derive(
    const std::string& path, FileKind kind,
    const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(path, input, missing)) {
      return absl::InvalidArgumentError(internal::Quote(path) +
                                        " is an input; write to another file");
    }
  }
  JFRW_RETURN_IF_ERROR(CheckOutput(path, kind));
  // It starts private, since whoever opened it earlier could go on reading.
  const mode_t mask = umask(S_IRWXG | S_IRWXO);
  absl::StatusOr<OutputFile> output = Create(path);
  umask(mask);
  JFRW_RETURN_IF_ERROR(output.status());
  struct stat replaced{};
  struct stat created{};
  mode_t mode = stat(path.c_str(), &replaced) == 0 ? replaced.st_mode : 0666;
  if (fstat(output->descriptor(), &created) != 0) return output;
  for (const std::string& input : inputs)
    mode &= PermittedBy(input, created.st_gid);
  // This fails only on a file system without permissions.
  fchmod(output->descriptor(), mode & ~mask);
  return output;
}

absl::StatusOr<OutputFile> OutputFile::Create(const std::string& path) {
  // In a shared folder, a profiled JVM's user could otherwise choose both the
  // file that we replace and what goes into it.
  absl::Status untrusted_link =
      absl::PermissionDeniedError("cannot write " + internal::Quote(path) +
                                  ": it is another user's symbolic link");
  struct stat link{};
  const bool is_link = lstat(path.c_str(), &link) == 0 && S_ISLNK(link.st_mode);
  if (is_link && link.st_uid != geteuid() && link.st_uid != 0)
    return untrusted_link;
  OutputFile output;
  JFRW_ASSIGN_OR_RETURN(output.file_, internal::RealFileSystem()->Create(path));
  // A link may have appeared in between.
  if (!is_link && !IsInFolderOf(output.descriptor(), path))
    return untrusted_link;
  return output;
}

absl::Status OutputFile::Append(std::string_view bytes) {
  JFRW_RETURN_IF_ERROR(file_->WriteAt(size_, bytes));
  size_ += bytes.size();
  return absl::OkStatus();
}

absl::Status WriteToStdout(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
      std::fflush(stdout) != 0) {
    return internal::SystemError("write to stdout");
  }
  return absl::OkStatus();
}

}  // namespace jfrw::cli
