#include "samplers/jvm/jfr/linked_chunks.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/descriptor_thread.h"
#include "base/path.h"
#include "base/status.h"

namespace jfrw::jvm {

namespace {

using internal::Descriptor;
using internal::Quote;
using internal::SystemError;

// For a file system without hard links.
absl::Status Copy(const std::string& from, const std::string& to) {
  return internal::WithOwnDescriptors([&] {
    JFRW_ASSIGN_OR_RETURN(const Descriptor in,
                          Descriptor::Open(from, O_RDONLY));
    const Descriptor out(
        open(to.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    ssize_t count = out.valid() ? 1 : -1;
    while (count > 0) count = sendfile(out.get(), in.get(), nullptr, 1 << 20);
    const int error = errno;
    return count == 0 ? absl::OkStatus()
                      : SystemError("cannot write " + Quote(to), error);
  });
}

}  // namespace

absl::StatusOr<std::shared_ptr<const LinkedChunks>> LinkedChunks::Create(
    const std::string& prefix, const std::vector<std::string>& chunks,
    int64_t end_ticks) {
  std::string folder = prefix + "XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    const int error = errno;
    return SystemError("cannot create " + Quote(folder), error);
  }
  std::shared_ptr<LinkedChunks> links(new LinkedChunks(folder, end_ticks));
  for (const std::string& chunk : chunks) {
    const std::string& name = links->files_.emplace_back(absl::StrCat(
        folder, "/", chunk.substr(internal::FolderOf(chunk).size())));
    if (link(chunk.c_str(), name.c_str()) == 0) continue;
    if (errno == ENOENT) {
      links->files_.pop_back();
      ++links->missing_;
    } else {
      JFRW_RETURN_IF_ERROR(Copy(chunk, name));
    }
  }
  return links;
}

LinkedChunks::~LinkedChunks() {
  for (const std::string& file : files_) unlink(file.c_str());
  rmdir(folder_.c_str());
}

}  // namespace jfrw::jvm
