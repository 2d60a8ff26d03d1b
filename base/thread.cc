#include "base/thread.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/keep_errno.h"
#include "base/status.h"

namespace jfrw::internal {

absl::StatusOr<std::thread> StartThread(const char* name,
                                        std::function<void()> body) {
  // Faults must stay deliverable. Profiling and real-time signals keep the
  // creator's setting, so that our own CPU use shows in a profile.
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int number :
       {SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE, SIGALRM, SIGTERM,
        SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGXCPU, SIGXFSZ,
        SIGWINCH, SIGIO, SIGPWR}) {
    sigaddset(&blocked, number);
  }
  sigset_t previous;
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  const absl::Cleanup restore = [&] {
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  };
  try {
    return std::thread([name, body = std::move(body)] {
      prctl(PR_SET_NAME, name);
      body();
    });
  } catch (const std::system_error& error) {
    return SystemError(absl::StrCat("cannot start thread ", name),
                       error.code().value());
  }
}

pid_t CurrentThreadId() noexcept {
  return static_cast<pid_t>(syscall(SYS_gettid));
}

bool ThreadExists(pid_t id) noexcept {
  const KeepErrno keep_errno;
  return syscall(SYS_tgkill, getpid(), id, 0) == 0 || errno != ESRCH;
}

void KernelThreadName::ReadCurrent() noexcept {
  const KeepErrno keep_errno;
  prctl(PR_GET_NAME, text);
}

}  // namespace jfrw::internal
