#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

#include "base/descriptor.h"
#include "base/status.h"
#include "tools/cli/push/companion/exec.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const char jfrw_push_begin[], jfrw_push_end[];

namespace jfrw::cli {
namespace {

// In memory, since a sidecar's file systems are often read-only.
absl::Status WriteCompanion(const internal::Descriptor& file) {
  const char* next = jfrw_push_begin;
  size_t left = reinterpret_cast<uintptr_t>(jfrw_push_end) -
                reinterpret_cast<uintptr_t>(jfrw_push_begin);
  while (left > 0) {
    const ssize_t written = write(file.get(), next, left);
    if (written < 0)
      return internal::SystemError("cannot unpack the program for push");
    next += written;
    left -= written;
  }
  return absl::OkStatus();
}

// Where vm.memfd_noexec is 1, a file must ask to be executable. Kernels before
// 6.3 refuse that flag.
int CreateExecutableFile() {
  constexpr unsigned kCloseOnExec = 1;
  constexpr unsigned kExecutable = 0x10;
  long file = syscall(SYS_memfd_create, "jfrw", kCloseOnExec | kExecutable);
  if (file < 0 && errno == EINVAL)
    file = syscall(SYS_memfd_create, "jfrw", kCloseOnExec);
  return static_cast<int>(file);
}

}  // namespace

absl::Status ExecPushIfStatic(const std::vector<std::string>& words) {
  const internal::Descriptor file(CreateExecutableFile());
  if (file.get() < 0)
    return internal::SystemError("cannot make an executable file for push");
  JFRW_RETURN_IF_ERROR(WriteCompanion(file));
  std::vector<char*> arguments = {program_invocation_name};
  for (const std::string& word : words)
    arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  fexecve(file.get(), arguments.data(), environ);
  // The file is open, so what is missing is its loader.
  if (errno != ENOENT && errno != EBADF)
    return internal::SystemError("cannot run the program for push");
  return absl::FailedPreconditionError(
      "push in this static jfrw needs musl's loader and libcurl, and there is "
      "no such loader here; run it on Alpine after `apk add libcurl`, or use "
      "the jfrw for glibc");
}

}  // namespace jfrw::cli
