#include "tools/cli/record/attach.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <list>
#include <optional>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "tools/cli/record/attach_signal.h"
#include "tools/cli/record/libraries.h"
#include "tools/cli/record/platform.h"
#include "tools/control/channel.h"

namespace jfrw::cli {
namespace {

using internal::Descriptor;
using internal::SystemError;
using std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kAttachTimeout = 10s;

// One of the target's folders. The destructor removes what we create in it.
class Folder {
 public:
  Folder(const Target& target, std::string path, Descriptor fd)
      : target_(target), path_(std::move(path)), fd_(std::move(fd)) {}
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  ~Folder() {
    target_
        .AsOwner([&] {
          for (const std::string& name : made_)
            unlinkat(fd_.get(), name.c_str(), 0);
          return absl::OkStatus();
        })
        .IgnoreError();
  }

  int fd() const { return fd_.get(); }
  std::string InnerPath(std::string_view name) const {
    return absl::StrCat(path_, "/", name);
  }

  absl::Status Write(const std::string& name, std::string_view bytes) {
    return target_.AsOwner([&] {
      const Descriptor file(
          openat(fd(), name.c_str(),
                 O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0500));
      if (!file.valid()) return Error("create", name);
      made_.push_back(name);
      while (!bytes.empty()) {
        const ssize_t count = write(file.get(), bytes.data(), bytes.size());
        if (count <= 0) return Error("write", name);
        bytes.remove_prefix(count);
      }
      return absl::OkStatus();
    });
  }

  absl::Status Listen(const std::string& name, const Descriptor& socket) {
    JFRW_ASSIGN_OR_RETURN(const sockaddr_un address,
                          control::AddressOf(PathOf(fd_) + "/" + name));
    return target_.AsOwner([&] {
      const mode_t mask = umask(077);
      const int result =
          bind(socket.get(), reinterpret_cast<const sockaddr*>(&address),
               sizeof address);
      umask(mask);
      if (result != 0) return Error("create", name);
      made_.push_back(name);
      return listen(socket.get(), 4) == 0 ? absl::OkStatus()
                                          : Error("listen on", name);
    });
  }

 private:
  absl::Status Error(std::string_view verb, std::string_view name,
                     int error = errno) const {
    return SystemError(absl::StrCat("cannot ", verb, " ", InnerPath(name),
                                    " for process ", target_.pid),
                       error);
  }

  const Target& target_;
  const std::string path_;
  const Descriptor fd_;
  std::vector<std::string> made_;
};

// Unavailable unless the JVM's attach listener is running. A socket left by an
// earlier JVM with the same pid refuses connections, and is replaced when this
// JVM starts its listener.
absl::Status ConnectToJvm(const Target& target, const Folder& tmp,
                          Descriptor& socket) {
  const std::string name = absl::StrCat(".java_pid", target.inner_pid);
  const Descriptor node(
      openat(tmp.fd(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (fstat(node.get(), &status) != 0 || !S_ISSOCK(status.st_mode))
    return absl::UnavailableError("");
  return target.AsOwner([&] {
    socket = control::Connect(PathOf(node), SOCK_STREAM);
    if (!socket.valid() && (errno == EACCES || errno == EPERM)) {
      return SystemError(absl::StrCat(
          "a security policy such as SELinux may keep us from process ",
          target.pid,
          "; run jfrw in its own container or domain. Cannot connect to ",
          tmp.InnerPath(name)));
    }
    if (!socket.valid()) return absl::UnavailableError("");
    if (target.IsPeer(socket.get())) return absl::OkStatus();
    return absl::FailedPreconditionError(tmp.InnerPath(name) +
                                         " belongs to another process");
  });
}

// Another tool may be creating the file at the same moment. With anything else
// at this path, the JVM would answer the signal with a thread dump.
absl::Status CreateAttachFile(const Target& target, Folder& tmp) {
  const std::string name = absl::StrCat(".attach_pid", target.inner_pid);
  absl::Status asked = tmp.Write(name, "");
  if (!absl::IsAlreadyExists(asked)) return asked;
  struct stat status{};
  if (fstatat(tmp.fd(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
    return tmp.Write(name, "");
  if (S_ISREG(status.st_mode) &&
      (status.st_uid == target.uid || status.st_uid == 0))
    return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(tmp.InnerPath(name), " of process ", target.pid,
                   " is a symbolic link or not its user's file; remove it"));
}

absl::StatusOr<Descriptor> StartListener(const Target& target, Folder& tmp) {
  const std::string name = absl::StrCat("process ", target.pid);
  auto begun = steady_clock::now();
  bool signalled = false;
  for (;; std::this_thread::sleep_for(20ms)) {
    if (target.HasExited()) return absl::NotFoundError(name + " has exited");
    if (const auto state = target.StatusWords("State:");
        !signalled && !state.empty() && state[0] == "T") {
      return absl::FailedPreconditionError(
          name + " is stopped; continue it with SIGCONT first");
    }
    Descriptor socket;
    absl::Status connected = ConnectToJvm(target, tmp, socket);
    if (connected.ok()) return socket;
    if (!absl::IsUnavailable(connected)) return connected;
    const auto waited = steady_clock::now() - begun;
    if (signalled) {
      if (waited < kAttachTimeout) continue;
      return absl::DeadlineExceededError(absl::StrCat(
          name, " did not open ", tmp.InnerPath(".java_pid"), target.inner_pid,
          " in 10 s; it may be hung, or that file was removed"));
    }
    const absl::StatusOr<pid_t> thread = FindThreadToSignal(target, waited);
    if (absl::IsUnavailable(thread.status()) && waited < kAttachTimeout)
      continue;
    if (!thread.ok())
      return absl::FailedPreconditionError(thread.status().message());
    JFRW_RETURN_IF_ERROR(CreateAttachFile(target, tmp));
    JFRW_RETURN_IF_ERROR(SendAttachSignal(target, *thread));
    signalled = true;
    begun = steady_clock::now();
  }
}

// The path by which the target can open a deleted file that it has kept open.
// musl's loader needs that to find a library again.
std::optional<std::string> DescriptorPathOf(const MappedFile& file,
                                            const Target& target) {
  namespace fs = std::filesystem;
  const std::string link = absl::StrCat(file.name(), " (deleted)");
  std::error_code error;
  for (fs::directory_iterator each(PathOf(target.proc) + "/fd", error), end;
       each != end; each.increment(error)) {
    if (fs::read_symlink(each->path(), error).filename() == link)
      return "/proc/self/fd/" + each->path().filename().string();
  }
  return std::nullopt;
}

// Returns the path that the JVM is to load. A new copy passes the request on to
// an agent that is already there.
absl::StatusOr<std::string> PlaceAgent(const Target& target,
                                       std::list<Folder>& folders) {
  const Platform platform = PlatformOfJvm(target);
  if (target.agent) {
    if (!target.agent->deleted || platform.libc != Libc::kMusl)
      return target.agent->path;
    if (const auto kept = DescriptorPathOf(*target.agent, target)) return *kept;
  }
  JFRW_ASSIGN_OR_RETURN(
      const Libraries libraries,
      LibrariesFor(platform, absl::StrCat("process ", target.pid)));
  const std::string name = RandomName(kAgentCopyPrefix, ".so");
  std::string reasons;
  for (const char* path : {"/tmp", "/dev/shm", "/var/tmp"}) {
    auto fd = target.OpenFolder(path);
    absl::Status status = fd.status();
    if (struct statvfs mount{}; fd.ok() &&
                                statvfs(PathOf(*fd).c_str(), &mount) == 0 &&
                                (mount.f_flag & ST_NOEXEC) != 0) {
      status = absl::FailedPreconditionError(
          absl::StrCat(path, " is mounted noexec"));
    }
    if (status.ok())
      status = folders.emplace_back(target, path, *std::move(fd))
                   .Write(name, libraries.agent);
    if (status.ok()) return folders.back().InnerPath(name);
    absl::StrAppend(&reasons, "; ", status.message());
  }
  return absl::FailedPreconditionError(
      "the JVM has no folder to load the agent from" + reasons);
}

// What the JVM said, up to its closing the socket.
std::string ReadAnswer(const Descriptor& socket) {
  char text[4096];
  const ssize_t size = recv(socket.get(), text, sizeof text, MSG_WAITALL);
  return absl::StrReplaceAll(
      absl::StripAsciiWhitespace(
          {text, static_cast<size_t>(std::max<ssize_t>(size, 0))}),
      {{"\n", " "}});
}

// `answer` ends with what the agent returned, if the JVM could load it.
absl::Status ExplainFailedLoad(const Target& target,
                               const std::string& answer) {
  if (answer.empty())
    return absl::AbortedError("the JVM did not answer; it may have exited");
  // The newest JDKs load no agent until they have started.
  if (absl::StrContains(answer, "live phase"))
    return absl::UnavailableError("the JVM is still starting");
  int code = 0;
  std::ignore = absl::SimpleAtoi(answer.substr(answer.rfind(' ') + 1), &code);
  if (code <= control::kCannotConnect) {
    return absl::FailedPreconditionError(
        absl::StrCat("the JVM did not load the agent: ", answer,
                     code == -1 ? "; the reason is on the JVM's stderr" : ""));
  }
  const int error = code - control::kCannotConnect;
  std::string message(
      SystemError("the agent could not connect back to jfrw", error).message());
  if (error == EACCES || error == EPERM) {
    absl::StrAppend(
        &message,
        "; a security policy such as SELinux or AppArmor forbids it. Run jfrw "
        "in the JVM's own container or domain, or use jcmd ",
        target.pid, " JVMTI.agent_load, which needs no such connection");
  }
  return absl::FailedPreconditionError(message);
}

// Returns the JVM's socket once the agent has connected to `listener`.
absl::StatusOr<Descriptor> LoadAgent(const Target& target, Folder& tmp,
                                     const std::string& library,
                                     const std::string& options,
                                     const Descriptor& listener) {
  JFRW_ASSIGN_OR_RETURN(Descriptor jvm, StartListener(target, tmp));
  // The protocol's version, the command and its three arguments.
  std::string request;
  for (const char* word :
       {"1", "load", library.c_str(), "true", options.c_str()}) {
    request.append(word).push_back('\0');
  }
  if (send(jvm.get(), request.data(), request.size(), MSG_NOSIGNAL) < 0) {
    return SystemError("cannot send the attach request");
  }
  pollfd waiting[] = {{.fd = listener.get(), .events = POLLIN},
                      {.fd = jvm.get(), .events = POLLIN}};
  if (poll(waiting, 2, 30'000) <= 0)
    return absl::DeadlineExceededError(
        "the JVM did not load the agent in 30 s");
  if (waiting[0].revents != 0) return jvm;
  return ExplainFailedLoad(target, ReadAnswer(jvm));
}

}  // namespace

absl::StatusOr<Target> FindAndLockTarget(pid_t pid) {
  JFRW_ASSIGN_OR_RETURN(Target target, Target::Find(pid));
  // Anyone can hold this lock, so the wait has a timeout.
  const auto deadline = steady_clock::now() + kAttachTimeout;
  while (flock(target.proc.get(), LOCK_EX | LOCK_NB) != 0 &&
         errno == EWOULDBLOCK && steady_clock::now() < deadline) {
    std::this_thread::sleep_for(20ms);
  }
  JFRW_RETURN_IF_ERROR(target.ReadLibraries());
  return target;
}

absl::StatusOr<Descriptor> ConnectToAgent(
    const Target& target, bool follow,
    absl::FunctionRef<absl::Status(int)> exchange) {
  JFRW_ASSIGN_OR_RETURN(Descriptor tmp_fd, target.OpenFolder("/tmp"));
  std::list<Folder> folders;
  Folder& tmp = folders.emplace_back(target, "/tmp", std::move(tmp_fd));
  const std::string socket_name =
      RandomName(".jfrw-", follow ? control::kFollowerSuffix : ".sock");
  const Descriptor listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  JFRW_RETURN_IF_ERROR(tmp.Listen(socket_name, listener));
  JFRW_ASSIGN_OR_RETURN(const std::string library, PlaceAgent(target, folders));
  const std::string options =
      absl::StrCat(control::kOptionPrefix, tmp.InnerPath(socket_name));
  const auto deadline = steady_clock::now() + kAttachTimeout;
  auto loaded = LoadAgent(target, tmp, library, options, listener);
  while (absl::IsUnavailable(loaded.status()) &&
         steady_clock::now() < deadline) {
    std::this_thread::sleep_for(50ms);
    loaded = LoadAgent(target, tmp, library, options, listener);
  }
  JFRW_ASSIGN_OR_RETURN(const Descriptor jvm, std::move(loaded));
  Descriptor agent(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!target.IsPeer(agent.get()))
    return absl::PermissionDeniedError(
        "some other process answered in the JVM's place");
  const timeval timeout{300, 0};  // A dump may be large.
  setsockopt(agent.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  JFRW_RETURN_IF_ERROR(exchange(agent.get()));
  // The JVM is ready for another request when it has answered.
  ReadAnswer(jvm);
  return agent;
}

}  // namespace jfrw::cli
