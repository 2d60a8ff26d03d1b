// Changes the root folder, or the user or group ids. glibc repeats the latter
// on every thread (SIGSETXID), and aborts if it fails on only some. That
// happens to a program that has given up root and kept its capabilities, as
// setpriv does, since our threads have not kept theirs.

#include <grp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tools/preload/control.h"
#include "tools/preload/interpose.h"

namespace jfrw::preload {
namespace {

// Afterwards the output's folder may be out of reach.
void OpenOutputNow() {
  if (in_own_code) return;
  RequestOutput();
  AwaitOutput(kShortTimeout);
}

template <typename Function, typename... Arguments>
int ChangeCredentials(Function function, Arguments... arguments) {
  if (geteuid() == 0 || geteuid() != getuid()) OpenOutputNow();
  const bool paused =
      geteuid() != 0 && prctl(PR_GET_KEEPCAPS) == 1 && EndOwnThreads();
  const int result = function(arguments...);
  if (paused) StartAgain();
  return result;
}

}  // namespace

// NOLINTBEGIN(readability-*): libc's names.
JFRW_INTERPOSE int setuid(uid_t id) noexcept {
  return ChangeCredentials(Next().setuid, id);
}
JFRW_INTERPOSE int setgid(gid_t id) noexcept {
  return ChangeCredentials(Next().setgid, id);
}
JFRW_INTERPOSE int seteuid(uid_t id) noexcept {
  return ChangeCredentials(Next().seteuid, id);
}
JFRW_INTERPOSE int setegid(gid_t id) noexcept {
  return ChangeCredentials(Next().setegid, id);
}

JFRW_INTERPOSE int setreuid(uid_t real, uid_t effective) noexcept {
  return ChangeCredentials(Next().setreuid, real, effective);
}
JFRW_INTERPOSE int setregid(gid_t real, gid_t effective) noexcept {
  return ChangeCredentials(Next().setregid, real, effective);
}
JFRW_INTERPOSE int setresuid(uid_t real, uid_t effective,
                             uid_t saved) noexcept {
  return ChangeCredentials(Next().setresuid, real, effective, saved);
}
JFRW_INTERPOSE int setresgid(gid_t real, gid_t effective,
                             gid_t saved) noexcept {
  return ChangeCredentials(Next().setresgid, real, effective, saved);
}
JFRW_INTERPOSE int setgroups(size_t count, const gid_t* groups) noexcept {
  return ChangeCredentials(Next().setgroups, count, groups);
}
JFRW_INTERPOSE int initgroups(const char* user, gid_t group) {
  return ChangeCredentials(Next().initgroups, user, group);
}

JFRW_INTERPOSE int chroot(const char* path) noexcept {
  OpenOutputNow();
  return Next().chroot(path);
}
// NOLINTEND(readability-*)

}  // namespace jfrw::preload
