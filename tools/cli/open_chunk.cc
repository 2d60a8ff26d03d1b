#include "tools/cli/open_chunk.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/libc.h"

namespace jfrw::cli {
namespace {

using internal::Descriptor;

// The writer changes these bytes before it reveals anything.
std::string HeadersOf(int fd) {
  std::string start(1024, '\0');
  return pread(fd, start.data(), start.size(), 0) < 0 ? "" : start;
}

bool Copy(int from, int to) {
  if (ftruncate(to, 0) != 0 || lseek(to, 0, SEEK_SET) != 0) return false;
  off_t offset = 0;
  while (true) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(sendfile(to, from, &offset, size_t{1} << 30));
    if (count <= 0) return count == 0;
  }
}

}  // namespace

std::optional<std::string> FinishedNameOf(const std::string& path) {
  constexpr std::string_view kMark = ".open";
  if (!path.ends_with(".open.jfr") && !path.ends_with(".open.jfr.zst"))
    return std::nullopt;
  if (!std::filesystem::path(path).filename().string().starts_with("jfrw-"))
    return std::nullopt;
  return std::string(path).erase(path.rfind(kMark), kMark.size());
}

std::string StablePathOf(const std::string& path,
                         std::vector<Descriptor>& copies) {
  const std::optional<std::string> finished = FinishedNameOf(path);
  if (!finished) return path;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.valid()) return errno == ENOENT ? *finished : path;
  // Without the writer's lock, the chunk has ended or its writer was killed.
  if (flock(file.get(), LOCK_SH | LOCK_NB) == 0)
    return access(path.c_str(), F_OK) == 0 ? path : *finished;
  fcntl(file.get(), F_SETFL, O_NOATIME);  // Or we would pass for a follower.
  std::error_code unset;
  std::string name =
      std::filesystem::temp_directory_path(unset) / "jfrw-XXXXXX";
  Descriptor copy(mkostemp(name.data(), O_CLOEXEC));
  if (!copy.valid()) return path;
  unlink(name.c_str());
  constexpr int kAttempts = 20;
  for (int i = 0; i < kAttempts; ++i) {
    const std::string before = HeadersOf(file.get());
    if (!Copy(file.get(), copy.get())) return path;
    if (HeadersOf(file.get()) == before) break;
  }
  return absl::StrCat("/proc/self/fd/",
                      copies.emplace_back(std::move(copy)).get());
}

}  // namespace jfrw::cli
