#include "base/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/status.h"

namespace jfrw::internal {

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

}  // namespace jfrw::internal
