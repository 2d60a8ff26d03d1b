#include "tools/cli/record/children.h"

#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/status.h"

namespace jfrw::cli {

Children::Children() {
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD})
    sigaddset(&awaited, signal);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited, &original_mask_);
  signals_ =
      internal::Descriptor(signalfd(-1, &awaited, SFD_CLOEXEC | SFD_NONBLOCK));
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

absl::Status Children::Run(std::vector<std::string> command) {
  if (!signals_.valid())
    return absl::ResourceExhaustedError("cannot wait for a command");
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &original_mask_);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  if (const int error = posix_spawnp(&command_, argv[0], nullptr, &attributes,
                                     argv.data(), environ)) {
    return internal::SystemError("cannot run " + internal::Quote(command[0]),
                                 error);
  }
  any_running_ = true;
  return absl::OkStatus();
}

void Children::Wait(int other, int millis) {
  pollfd waiting[] = {{.fd = signals_.get(), .events = POLLIN},
                      {.fd = other, .events = POLLIN}};
  poll(waiting, 2, millis);
  signalfd_siginfo info{};
  while (read(signals_.get(), &info, sizeof info) > 0) {
    if (!exit_status_ && info.ssi_signo != SIGCHLD &&
        (info.ssi_code != SI_KERNEL ||
         (info.ssi_signo == SIGHUP && getsid(0) == getpid()))) {
      kill(command_, static_cast<int>(info.ssi_signo));
    }
  }
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
    if (ended != command_ || exit_status_) continue;
    exit_status_ =
        WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }
  any_running_ = ended == 0;
}

}  // namespace jfrw::cli
