#include "tools/cli/record/unpack.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "tools/cli/output_file.h"

namespace jfrw::cli {
namespace {

namespace fs = std::filesystem;
using internal::Quote;
using internal::SystemError;

constexpr size_t kMaxLibraries = 16;
constexpr mode_t kFolderMode = 0711;
// systemd-tmpfiles does not remove a file that has the sticky bit.
constexpr mode_t kLibraryMode = 0755 | S_ISVTX;

absl::Status UnusableFolder(const fs::path& path, std::string_view reason) {
  return absl::FailedPreconditionError(
      absl::StrCat(Quote(path.string()), " ", reason));
}

// `base` has no links in it.
absl::Status CheckBase(const fs::path& base, bool for_every_user) {
  // LD_PRELOAD and -agentpath have no way to quote these.
  if (base.string().find_first_of(" :=$") != std::string::npos)
    return UnusableFolder(base, "has a space, a colon, = or $ in its name");
  if (struct statvfs mount{};
      statvfs(base.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
    return UnusableFolder(base, "is mounted noexec");
  }
  struct stat root{};  // In a user namespace, its owner may not be user 0.
  stat("/", &root);
  fs::path path;
  for (const fs::path& part : base) {
    struct stat folder{};
    if (stat((path /= part).c_str(), &folder) != 0)
      return SystemError("cannot use " + Quote(path.string()));
    const bool is_shared =
        (folder.st_mode & S_IWOTH) != 0 ||
        ((folder.st_mode & S_IWGRP) != 0 && folder.st_gid != getegid());
    if ((folder.st_uid != geteuid() && folder.st_uid != 0 &&
         folder.st_uid != root.st_uid) ||
        (is_shared && (folder.st_mode & S_ISVTX) == 0)) {
      return UnusableFolder(path, "lets another user replace what is in it");
    }
    if (for_every_user && (folder.st_mode & S_IXOTH) == 0)
      return UnusableFolder(path, "is closed to other users");
  }
  return absl::OkStatus();
}

bool IsOurs(const std::string& path) {
  struct stat folder{};
  return lstat(path.c_str(), &folder) == 0 && S_ISDIR(folder.st_mode) &&
         folder.st_uid == geteuid() && (folder.st_mode & 022) == 0;
}

absl::StatusOr<std::string> OwnFolder(const fs::path& base) {
  const std::string usual = base / absl::StrCat("jfrw-libraries-", geteuid());
  std::string folder = usual;
  if (mkdir(usual.c_str(), 0700) != 0 && errno != EEXIST)
    return SystemError("cannot create " + Quote(usual));
  // Another user may have taken the usual name.
  std::error_code ignored;
  for (fs::directory_iterator entry(base, ignored);
       !IsOurs(folder) && entry != fs::directory_iterator();
       entry.increment(ignored)) {
    if (entry->path().string().starts_with(usual + "-")) folder = entry->path();
  }
  if (!IsOurs(folder)) {
    folder = usual + "-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr)
      return SystemError("cannot create " + Quote(folder));
  }
  if (chmod(folder.c_str(), kFolderMode) != 0)
    return SystemError("cannot use " + Quote(folder));
  return folder;
}

// Removes the libraries that were used longest ago, and what killed runs left.
void Prune(const fs::path& folder) {
  std::vector<std::pair<fs::file_time_type, fs::path>> libraries;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const fs::file_time_type used = entry.last_write_time(ignored);
    if (entry.path().extension() == ".so") {
      libraries.emplace_back(used, entry.path());
    } else if (used < fs::file_time_type::clock::now() - std::chrono::days(1)) {
      fs::remove(entry.path(), ignored);
    }
  }
  std::ranges::sort(libraries, std::greater());
  for (size_t i = kMaxLibraries; i < libraries.size(); ++i)
    fs::remove(libraries[i].second, ignored);
}

absl::StatusOr<std::string> UnpackIn(const char* place, bool for_every_user,
                                     const std::string& name,
                                     std::string_view library) {
  std::error_code error;
  const fs::path base = fs::canonical(place, error);
  if (error) return SystemError("cannot use " + Quote(place), error.value());
  JFRW_RETURN_IF_ERROR(CheckBase(base, for_every_user));
  JFRW_ASSIGN_OR_RETURN(const std::string folder, OwnFolder(base));
  std::string path = absl::StrCat(folder, "/", name);
  if (internal::ReadFileStart(path, library.size() + 1).value_or("") !=
      library) {
    // Under another name, since runs that start together would refuse each
    // other's file as one that is being written.
    const std::string temporary = absl::StrCat(path, ".", getpid());
    JFRW_ASSIGN_OR_RETURN(OutputFile copy, OutputFile::Create(temporary));
    JFRW_RETURN_IF_ERROR(copy.Append(library));
    JFRW_RETURN_IF_ERROR(copy.Publish());
    if (chmod(temporary.c_str(), kLibraryMode) != 0 ||
        rename(temporary.c_str(), path.c_str()) != 0) {
      return SystemError("cannot write " + Quote(path));
    }
  }
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  Prune(folder);
  return path;
}

}  // namespace

absl::StatusOr<std::string> UnpackLibrary(std::string_view name,
                                          std::string_view library) {
  const std::string file = absl::StrCat(
      name, ".", absl::Hex(std::hash<std::string_view>()(library)), ".so");
  std::string reasons;
  // Root's command may become any user, so a folder that all can reach is best.
  for (const bool for_every_user : {geteuid() == 0, false}) {
    reasons.clear();
    for (const char* const place : std::initializer_list<const char*>{
             std::getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"}) {
      if (place == nullptr || *place == '\0') continue;
      auto path = UnpackIn(place, for_every_user, file, library);
      if (path.ok()) return path;
      absl::StrAppend(&reasons, "; ", path.status().message());
    }
  }
  return absl::FailedPreconditionError(
      "there is no folder to load our library from; set TMPDIR to one" +
      reasons);
}

}  // namespace jfrw::cli
