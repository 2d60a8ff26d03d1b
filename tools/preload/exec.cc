// Finishes the recording before an exec. Libc's variants call each other
// directly, so each needs its own interposer.
#include <alloca.h>

#include <algorithm>
#include <climits>
#include <cstdarg>
#include <string_view>

#include "tools/preload/control.h"
#include "tools/preload/interpose.h"

namespace jfrw::preload {
namespace {

bool IsExecutable(const char* path) { return access(path, X_OK) == 0; }

bool IsOnPath(const char* file) {
  const std::string_view name = file;
  if (name.find('/') != std::string_view::npos) return IsExecutable(file);
  const char* const variable = Next().getenv("PATH");
  const std::string_view folders = variable ? variable : "/bin:/usr/bin";
  for (size_t begin = 0, end = 0; begin <= folders.size(); begin = end + 1) {
    end = std::min(folders.find(':', begin), folders.size());
    char path[PATH_MAX];
    if (end - begin + name.size() + 2 > sizeof path) continue;
    char* next = path + folders.copy(path, end - begin, begin);
    if (next != path) *next++ = '/';
    next[name.copy(next, name.size())] = '\0';
    if (IsExecutable(path)) return true;
  }
  return false;
}

// Programs search for a command by calling exec on each candidate, which must
// not end the recording.
template <typename Exec>
int FinishAndExec(bool may_succeed, Exec exec) {
  const bool was_running = may_succeed && FinishBeforeExec();
  const int result = exec();
  if (was_running) StartAgain();
  return result;
}

// Calls `exec` with the arguments as an array, and `rest` just after their
// null.
template <typename Exec>
int WithArray(const char* first, va_list rest, Exec exec) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 1;
  for (const char* each = first; each != nullptr; ++count) {
    each = va_arg(counted, const char*);
  }
  va_end(counted);
  auto** const arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t i = 1; i < count; ++i) arguments[i] = va_arg(rest, char*);
  return exec(arguments, rest);
}

}  // namespace

// NOLINTBEGIN(readability-*): libc's names.

JFRW_INTERPOSE int execve(const char* path, char* const* arguments,
                          char* const* environment) noexcept {
  return FinishAndExec(IsExecutable(path), [&] {
    return Next().execve(path, arguments, environment);
  });
}

JFRW_INTERPOSE int execvpe(const char* file, char* const* arguments,
                           char* const* environment) noexcept {
  return FinishAndExec(IsOnPath(file), [&] {
    return Next().execvpe(file, arguments, environment);
  });
}

JFRW_INTERPOSE int fexecve(int fd, char* const* arguments,
                           char* const* environment) noexcept {
  return FinishAndExec(
      true, [&] { return Next().fexecve(fd, arguments, environment); });
}

JFRW_INTERPOSE int execv(const char* path, char* const* arguments) noexcept {
  return execve(path, arguments, environ);
}

JFRW_INTERPOSE int execvp(const char* file, char* const* arguments) noexcept {
  return execvpe(file, arguments, environ);
}

JFRW_INTERPOSE int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = WithArray(first, rest, [&](char** arguments, va_list) {
    return execv(path, arguments);
  });
  va_end(rest);
  return result;
}

JFRW_INTERPOSE int execlp(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = WithArray(first, rest, [&](char** arguments, va_list) {
    return execvp(path, arguments);
  });
  va_end(rest);
  return result;
}

JFRW_INTERPOSE int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result =
      WithArray(first, rest, [&](char** arguments, va_list last) {
        return execve(path, arguments, va_arg(last, char**));
      });
  va_end(rest);
  return result;
}

// NOLINTEND(readability-*)

}  // namespace jfrw::preload
