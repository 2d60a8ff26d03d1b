#include "base/path.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace jfrw::internal {

std::string FolderOf(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

std::string AbsolutePath(const std::string& path) {
  char folder[PATH_MAX];
  if (path.starts_with('/') || getcwd(folder, sizeof folder) == nullptr)
    return path;
  return absl::StrCat(folder, folder[1] == '\0' ? "" : "/", path);
}

std::string WithTag(std::string_view path, std::string_view tag) {
  absl::string_view stem = path;
  while (absl::ConsumeSuffix(&stem, "/")) {
  }
  absl::ConsumeSuffix(&stem, ".zst");
  absl::ConsumeSuffix(&stem, ".jfr");
  return absl::StrCat(stem, tag, path.substr(stem.size()));
}

std::string UnusedPath(const std::string& path) {
  std::string unused = path;
  struct stat file{};
  for (int number = 2; lstat(unused.c_str(), &file) == 0; ++number)
    unused = WithTag(path, absl::StrCat("-", number));
  return unused;
}

bool IsSameFile(const std::string& one, const std::string& other) {
  struct stat a{};
  struct stat b{};
  return stat(one.c_str(), &a) == 0 && stat(other.c_str(), &b) == 0 &&
         a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

int MakeFolders(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    if (mkdir(path.substr(0, end).c_str(), 0777) != 0 && errno != EEXIST)
      return errno;
  }
  return 0;
}

}  // namespace jfrw::internal
