#include "base/thread.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <memory>
#include <tuple>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/keep_errno.h"
#include "base/libc.h"
#include "base/status.h"

namespace jfrw::internal {
namespace {

struct Start {
  const char* name;
  std::function<void()> body;
};

void* Run(void* argument) {
  const std::unique_ptr<Start> start(static_cast<Start*>(argument));
  prctl(PR_SET_NAME, start->name);
  start->body();
  return nullptr;
}

int CreateThread(pthread_t& handle, Start* start) {
  if (kOwnStackBytes == 0) return pthread_create(&handle, nullptr, Run, start);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kOwnStackBytes);
  const int error = pthread_create(&handle, &attributes, Run, start);
  pthread_attr_destroy(&attributes);
  return error;
}

}  // namespace

void OwnThread::join() {
  if (handle_ && pthread_join(*handle_, nullptr) == 0) handle_.reset();
}

void OwnThread::detach() {
  if (handle_) pthread_detach(*handle_);
  handle_.reset();
}

absl::StatusOr<OwnThread> StartThread(const char* name,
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
  auto start = std::make_unique<Start>(name, std::move(body));
  pthread_t handle{};
  if (const int error = CreateThread(handle, start.get()); error != 0)
    return SystemError(absl::StrCat("cannot start thread ", name), error);
  std::ignore = start.release();
  return OwnThread(handle);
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
