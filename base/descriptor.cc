#include "base/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/descriptor_thread.h"
#include "base/libc.h"
#include "base/status.h"

namespace jfrw::internal {
namespace {

absl::StatusOr<std::string> ReadStart(const std::string& path, size_t limit) {
  JFRW_ASSIGN_OR_RETURN(const Descriptor file,
                        Descriptor::Open(path, O_RDONLY));
  std::string text;
  char piece[4096];
  while (text.size() < limit) {
    const size_t wanted = std::min(sizeof piece, limit - text.size());
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), piece, wanted));
    if (count == 0) break;
    if (count < 0) {
      const int error = errno;
      return SystemError("cannot read " + Quote(path), error);
    }
    text.append(piece, count);
  }
  return text;
}

}  // namespace

absl::StatusOr<Descriptor> Descriptor::Open(const std::string& path,
                                            int flags) {
  const int fd =
      TEMP_FAILURE_RETRY(open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (fd >= 0) return Descriptor(fd);
  const int error = errno;
  return SystemError("cannot open " + Quote(path), error);
}

Descriptor::~Descriptor() {
  if (valid()) close(fd_);
}

absl::StatusOr<std::string> ReadFileStart(const std::string& path,
                                          size_t limit) {
  return WithOwnDescriptors([&] { return ReadStart(path, limit); });
}

int NamedDescriptor(std::string_view path) {
  if (path == "/dev/stdin") return STDIN_FILENO;
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  int fd = -1;
  const bool numbered = absl::ConsumePrefix(&path, "/dev/fd/") ||
                        absl::ConsumePrefix(&path, "/proc/self/fd/");
  return numbered && absl::SimpleAtoi(path, &fd) ? fd : -1;
}

bool IsStream(const std::string& path) {
  struct stat file{};
  return NamedDescriptor(path) >= 0 ||
         (stat(path.c_str(), &file) == 0 &&
          (S_ISFIFO(file.st_mode) || S_ISCHR(file.st_mode)));
}

}  // namespace jfrw::internal
