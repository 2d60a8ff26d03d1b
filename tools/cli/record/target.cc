#include "tools/cli/record/target.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "tools/control/channel.h"

namespace jfrw::cli {
namespace {

using internal::Descriptor;
using internal::SystemError;
using namespace std::chrono_literals;

bool IsAgentCopy(std::string_view name) {
  return name.starts_with(kAgentCopyPrefix) &&
         name.find_first_not_of("0123456789abcdef", kAgentCopyPrefix.size()) ==
             name.size() - 3;
}

absl::Status ReadIdentity(Target& target) {
  const std::string name = absl::StrCat("process ", target.pid);
  if (!target.ReadOwner()) return absl::NotFoundError("there is no " + name);
  if (const auto leader = target.StatusWords("Tgid:");
      !leader.empty() && leader[0] != std::to_string(target.pid)) {
    return absl::FailedPreconditionError(absl::StrCat(
        target.pid, " is a thread; give its process, ", leader[0]));
  }
  if (target.HasExited()) return absl::NotFoundError(name + " has exited");
  target.is_launcher = IsJdkLauncher(PathOf(target.proc) + "/exe");
  if (const auto pids = target.StatusWords("NSpid:"); !pids.empty()) {
    std::ignore = absl::SimpleAtoi(pids.back(), &target.inner_pid);
    return absl::OkStatus();
  }
  // gVisor, which lacks SigCgt too, gives one namespace several inodes.
  if (std::error_code unknown;
      target.StatusWords("SigCgt:").empty() ||
      std::filesystem::equivalent(PathOf(target.proc) + "/ns/pid",
                                  "/proc/self/ns/pid", unknown) ||
      unknown) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(
      name +
      " is in a container, and Linux before 4.1 does not tell its pid there; "
      "run jfrw inside it");
}

}  // namespace

std::string PathOf(const Descriptor& file) {
  return absl::StrCat("/proc/self/fd/", file.get());
}

std::string RandomName(std::string_view prefix, std::string_view suffix) {
  std::random_device random;
  return absl::StrCat(
      prefix, absl::Hex(uint64_t{random()} << 32 | random(), absl::kZeroPad16),
      suffix);
}

bool IsJdkLauncher(const std::string& path) {
  const std::string start =
      internal::ReadFileStart(path, 64 << 10).value_or("");
  return start.starts_with("\177ELF") && absl::StrContains(start, "JLI_Launch");
}

absl::StatusOr<Target> Target::Find(pid_t pid) {
  Target target;
  target.pid = target.inner_pid = pid;
  target.proc = Descriptor(open(absl::StrCat("/proc/", pid).c_str(),
                                O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // A shell or a script may be about to exec java.
  const auto begun = std::chrono::steady_clock::now();
  for (;; std::this_thread::sleep_for(20ms)) {
    JFRW_RETURN_IF_ERROR(ReadIdentity(target));
    absl::Status status = target.ReadLibraries();
    if (status.ok()) break;
    if (!absl::IsUnavailable(status) ||
        std::chrono::steady_clock::now() - begun >
            (target.is_launcher ? 10s : 1s)) {
      return status;
    }
  }
  JFRW_RETURN_IF_ERROR(ReadIdentity(target));  // It may just have called exec.
  return target;
}

bool Target::ReadOwner() {
  const auto uids = StatusWords("Uid:");
  const auto gids = StatusWords("Gid:");
  return uids.size() >= 2 && gids.size() >= 2 &&
         absl::SimpleAtoi(uids[1], &uid) && absl::SimpleAtoi(gids[1], &gid);
}

absl::Status Target::ReadLibraries() {
  JFRW_ASSIGN_OR_RETURN(const auto files, MappedFiles());
  bool has_jvm = false;
  agent.reset();
  for (const MappedFile& file : files) {
    if (file.name().starts_with(control::kOpenJ9Library)) {
      return absl::FailedPreconditionError(absl::StrCat(
          "process ", pid, " is OpenJ9; jfrw supports only HotSpot"));
    }
    has_jvm = has_jvm || file.name() == "libjvm.so";
    if (!file.name().starts_with(control::kAgentLibrary)) continue;
    has_agent = true;
    // glibc's loader knows a library by its inode, and by the path that it was
    // given. Only for our own copies is that known to be this path.
    if (!file.deleted || IsAgentCopy(file.name())) agent = file;
  }
  if (has_jvm) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat(
      "process ", pid,
      " is not a JVM; to profile a native program, start it with jfrw record "
      "-- COMMAND"));
}

std::vector<std::string> Target::StatusWords(std::string_view key) const {
  std::ifstream status(PathOf(proc) + "/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) {
      return absl::StrSplit(line.substr(key.size()), absl::ByAnyChar(" \t"),
                            absl::SkipEmpty());
    }
  }
  return {};
}

bool Target::HasExited() const {
  const auto state = StatusWords("State:");
  return state.empty() || state[0] == "Z" || state[0] == "X";
}

absl::StatusOr<std::vector<MappedFile>> Target::MappedFiles() const {
  std::ifstream maps(PathOf(proc) + "/maps");
  if (!maps) {
    return absl::PermissionDeniedError(
        absl::StrCat("cannot look into process ", pid,
                     "; run as root or as its user, ", uid));
  }
  std::error_code ignored;
  const std::string root =
      std::filesystem::read_symlink(PathOf(proc) + "/root", ignored);
  std::vector<MappedFile> files;
  for (std::string line; std::getline(maps, line);) {
    const size_t slash = line.find('/');
    const std::pair<std::string, std::string> range =
        absl::StrSplit(line, absl::ByAnyChar("- "));
    MappedFile file;
    if (slash == std::string::npos ||
        !absl::SimpleHexAtoi(range.first, &file.begin) ||
        !absl::SimpleHexAtoi(range.second, &file.end)) {
      continue;
    }
    std::string_view path = std::string_view(line).substr(slash);
    file.deleted = absl::ConsumeSuffix(&path, " (deleted)");
    if (root != "/") absl::ConsumePrefix(&path, root);
    file.path = path;
    files.push_back(std::move(file));
  }
  return files;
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

std::string Target::ReadFile(const std::string& path) const {
  const Descriptor base(openat(proc.get(),
                               path.starts_with('/') ? "root" : "cwd",
                               O_PATH | O_DIRECTORY | O_CLOEXEC));
  std::string text;
  AsOwner([&] {
    const Descriptor file(
        openat(base.get(), ("./" + path).c_str(), O_PATH | O_CLOEXEC));
    if (struct stat status{};
        fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode)) {
      text = internal::ReadFileStart(PathOf(file), 4 << 20).value_or("");
    }
    return absl::OkStatus();
  }).IgnoreError();
  return text;
}

bool Target::IsPeer(int socket) const {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
    return false;
  // gVisor answers with the caller's own identity. We never connect to
  // ourselves, so Linux cannot give that answer.
  return peer.pid == pid || peer.pid == getpid();
}

}  // namespace jfrw::cli
