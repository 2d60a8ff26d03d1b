#include "tools/cli/record/launch_socket.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "tools/cli/record/request.h"
#include "tools/cli/record/target.h"
#include "tools/cli/terminal.h"
#include "tools/control/channel.h"

namespace jfrw::cli {
namespace {

using internal::Descriptor;

// Whoever reads a pipe of ours waits until every copy has been closed.
void CloseAllBut(int kept) {
  std::vector<int> numbers;
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    if (int fd = 0; absl::SimpleAtoi(entry.path().filename().string(), &fd))
      numbers.push_back(fd);
  }
  for (const int fd : numbers) {
    if (fd != kept) close(fd);
  }
  // So that no file of ours becomes stderr.
  for (int fd = 0; fd >= 0 && fd < STDERR_FILENO;)
    fd = open("/dev/null", O_RDWR);
}

}  // namespace

LaunchSocket::LaunchSocket(std::string options, std::string pattern)
    : options_(std::move(options)), pattern_(std::move(pattern)) {}

LaunchSocket::~LaunchSocket() {
  if (!path_.empty()) unlink(path_.c_str());
}

absl::Status LaunchSocket::Listen(const std::string& agent) {
  const std::string folder = agent.substr(0, agent.rfind('/'));
  JFRW_ASSIGN_OR_RETURN(const Descriptor folder_fd,
                        Descriptor::Open(folder, O_PATH | O_DIRECTORY));
  // Anyone can see the name that it is bound to, in /proc/net/unix.
  const std::string bound = RandomName(PathOf(folder_fd) + "/", ".new");
  const std::string name = RandomName("", ".sock");
  const std::string path = absl::StrCat(folder, "/", name);
  JFRW_ASSIGN_OR_RETURN(const sockaddr_un address, control::AddressOf(bound));
  Descriptor listener(
      socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&address),
           sizeof address) != 0 ||
      rename(bound.c_str(), path.c_str()) != 0 ||
      chmod(path.c_str(), 0666) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    return internal::SystemError("cannot listen in " + internal::Quote(folder));
  }
  path_ = path;
  listener_ = std::move(listener);
  setenv(control::kLaunchSocketVariable, name.c_str(), 1);
  return absl::OkStatus();
}

void LaunchSocket::Serve() {
  const Descriptor jvm(
      accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(jvm.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return;
  const timeval timeout{10, 0};
  setsockopt(jvm.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  const absl::Status served = [&]() -> absl::Status {
    JFRW_ASSIGN_OR_RETURN(Request request,
                          Request::Make(options_, pattern_, peer.pid));
    return request.Send(jvm.get()).status();
  }();
  if (!served.ok()) {
    Say(absl::StrCat("process ", peer.pid, ": ", internal::Explain(served)));
  }
}

void LaunchSocket::ServeInBackground() {
  if (!listener_.valid()) return;
  const pid_t child = fork();
  if (child > 0) path_.clear();
  if (child != 0) return;
  setsid();
  std::ignore = chdir("/");
  CloseAllBut(listener_.get());
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  pollfd waiting{.fd = listener_.get(), .events = POLLIN};
  while (std::chrono::steady_clock::now() < end) {
    if (poll(&waiting, 1, 1000) > 0) Serve();
  }
  unlink(path_.c_str());
  _exit(0);
}

}  // namespace jfrw::cli
