#include "tools/cli/record/target.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace jfrw::cli {
namespace {

using internal::Descriptor;
using internal::SystemError;

// The words after `key` in /proc/PID/status.
std::vector<std::string> StatusWords(const Descriptor& proc,
                                     std::string_view key) {
  std::ifstream status(PathOf(proc) + "/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) {
      return absl::StrSplit(line.substr(key.size()), absl::ByAnyChar(" \t"),
                            absl::SkipEmpty());
    }
  }
  return {};
}

}  // namespace

std::string PathOf(const Descriptor& file) {
  return absl::StrCat("/proc/self/fd/", file.get());
}

absl::StatusOr<Target> Target::Find(pid_t pid) {
  const std::string name = absl::StrCat("process ", pid);
  Target target;
  target.pid = target.inner_pid = pid;
  target.proc = Descriptor(open(absl::StrCat("/proc/", pid).c_str(),
                                O_PATH | O_DIRECTORY | O_CLOEXEC));
  const auto uids = StatusWords(target.proc, "Uid:");
  const auto gids = StatusWords(target.proc, "Gid:");
  if (uids.size() < 2 || gids.size() < 2 ||
      !absl::SimpleAtoi(uids[1], &target.uid) ||
      !absl::SimpleAtoi(gids[1], &target.gid)) {
    return absl::NotFoundError("there is no " + name);
  }
  if (const auto leader = StatusWords(target.proc, "Tgid:");
      !leader.empty() && leader[0] != std::to_string(pid)) {
    return absl::FailedPreconditionError(
        absl::StrCat(pid, " is a thread; give its process, ", leader[0]));
  }
  if (const auto pids = StatusWords(target.proc, "NSpid:"); !pids.empty()) {
    std::ignore = absl::SimpleAtoi(pids.back(), &target.inner_pid);
  } else if (std::error_code unknown;
             !std::filesystem::equivalent(PathOf(target.proc) + "/ns/pid",
                                          "/proc/self/ns/pid", unknown) &&
             !unknown) {
    return absl::FailedPreconditionError(
        name +
        " is in a container, and Linux before 4.1 does not tell its pid there; "
        "run jfrw inside it");
  }
  std::ifstream maps(PathOf(target.proc) + "/maps");
  if (!maps) {
    return absl::PermissionDeniedError(
        absl::StrCat("cannot look into ", name,
                     "; run as root or as its user, ", target.uid));
  }
  std::error_code ignored;
  const std::string root =
      std::filesystem::read_symlink(PathOf(target.proc) + "/root", ignored);
  bool is_jvm = false;
  for (std::string line; std::getline(maps, line);) {
    std::string_view path =
        std::string_view(line).substr(std::min(line.find('/'), line.size()));
    absl::ConsumeSuffix(&path, " (deleted)");
    const std::string_view file = path.substr(path.rfind('/') + 1);
    is_jvm = is_jvm || file == "libjvm.so";
    if (root != "/") absl::ConsumePrefix(&path, root);
    if (file.starts_with("libjfrw_agent")) target.agent_path = path;
  }
  if (is_jvm) return target;
  return absl::FailedPreconditionError(
      name +
      " is not a JVM; to profile a native program, start it with jfrw record "
      "-- COMMAND");
}

absl::Status Target::Nudge() const {
  const auto caught = StatusWords(proc, "SigCgt:");
  uint64_t mask = 0;
  if (caught.empty() || !absl::SimpleHexAtoi(caught[0], &mask) ||
      (mask >> (SIGQUIT - 1) & 1) == 0) {
    return absl::UnavailableError(
        absl::StrCat("process ", pid,
                     " does not handle SIGQUIT, so it cannot be attached to"));
  }
  return kill(pid, SIGQUIT) == 0
             ? absl::OkStatus()
             : SystemError(absl::StrCat("cannot signal process ", pid));
}

absl::Status Target::AsOwner(absl::FunctionRef<absl::Status()> action) const {
  const uid_t own_uid = geteuid();
  const gid_t own_gid = getegid();
  absl::Status status =
      (uid == own_uid || setgroups(0, nullptr) == 0) && setegid(gid) == 0 &&
              seteuid(uid) == 0
          ? action()
          : SystemError(absl::StrCat("cannot act as user ", uid, " and group ",
                                     gid, ", who run the JVM"));
  if (seteuid(own_uid) != 0 || setegid(own_gid) != 0)
    return SystemError("cannot return to our own user");
  return status;
}

absl::StatusOr<Descriptor> Target::OpenFolder(const std::string& path) const {
  constexpr int kFlags = O_PATH | O_DIRECTORY | O_CLOEXEC;
  Descriptor folder(openat(proc.get(), "root", kFlags));
  for (const absl::string_view part :
       absl::StrSplit(path, '/', absl::SkipEmpty())) {
    if (folder.valid())
      folder = Descriptor(
          openat(folder.get(), std::string(part).c_str(), kFlags | O_NOFOLLOW));
  }
  if (folder.valid()) return folder;
  const std::string what =
      absl::StrCat("cannot open ", path, " of process ", pid);
  if (errno != ENOTDIR) return SystemError(what);
  return absl::FailedPreconditionError(what +
                                       ": it is a symbolic link or a file");
}

bool Target::IsPeer(int socket) const {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.pid == pid;
}

}  // namespace jfrw::cli
