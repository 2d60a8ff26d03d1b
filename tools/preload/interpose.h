// What every interposer needs: the next definition of its function (RTLD_NEXT),
// and whether the caller is our own code.
#ifndef JFRW_TOOLS_PRELOAD_INTERPOSE_H_
#define JFRW_TOOLS_PRELOAD_INTERPOSE_H_

#include <dlfcn.h>
#include <grp.h>
#include <pthread.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <utility>

#include "base/keep_errno.h"

// Starts the definition of an interposer, which exports.lds must list too.
#define JFRW_INTERPOSE extern "C" [[gnu::visibility("default")]]

namespace jfrw::preload {

struct NextFunctions {
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `name`.
#define JFRW_NEXT(name)    \
  decltype(&::name) name = \
      reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name))
  // NOLINTEND(bugprone-macro-parentheses)
  JFRW_NEXT(_exit);
  JFRW_NEXT(chroot);
  JFRW_NEXT(daemon);
  JFRW_NEXT(execve);
  JFRW_NEXT(execvpe);
  JFRW_NEXT(fexecve);
  JFRW_NEXT(fork);
  JFRW_NEXT(initgroups);
  JFRW_NEXT(pthread_create);
  JFRW_NEXT(pthread_sigmask);
  JFRW_NEXT(setegid);
  JFRW_NEXT(seteuid);
  JFRW_NEXT(setgid);
  JFRW_NEXT(setgroups);
  JFRW_NEXT(setregid);
  JFRW_NEXT(setresgid);
  JFRW_NEXT(setresuid);
  JFRW_NEXT(setreuid);
  JFRW_NEXT(setuid);
  JFRW_NEXT(sigaction);
  JFRW_NEXT(signal);
  JFRW_NEXT(signalfd);
  JFRW_NEXT(sigprocmask);
  JFRW_NEXT(sigtimedwait);
  JFRW_NEXT(sigwait);
  JFRW_NEXT(sigwaitinfo);
  // musl has it only under this name, and in no header.
  decltype(signal) sysv_signal =
      reinterpret_cast<decltype(signal)>(dlsym(RTLD_NEXT, "__sysv_signal"));
  // Bash has its own, which do not work before its main().
  JFRW_NEXT(getenv);
  JFRW_NEXT(setenv);
#undef JFRW_NEXT
};

// Async-signal-safe once the library's constructor has run.
inline const NextFunctions& Next() {
  static const NextFunctions functions;
  return functions;
}

// True on our own threads, and on the program's while they run our code.
[[gnu::tls_model(
    "initial-exec")]] inline constinit thread_local bool in_own_code = false;

// Marks a scope in which a thread of the program runs our code. Disables
// cancellation and preserves errno.
class OwnCode {
 public:
  OwnCode() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  OwnCode(const OwnCode&) = delete;
  OwnCode& operator=(const OwnCode&) = delete;
  ~OwnCode() {
    in_own_code = was_own_;
    pthread_setcancelstate(cancel_state_, nullptr);
  }

 private:
  const internal::KeepErrno keep_errno_;
  const bool was_own_ = std::exchange(in_own_code, true);
  int cancel_state_ = 0;
};

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_INTERPOSE_H_
