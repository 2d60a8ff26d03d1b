#include "tools/options/setup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/keep_errno.h"
#include "base/status.h"
#include "tools/options/values.h"

namespace jfrw::tools {

void PrintLine(int fd, std::string_view message) {
  const internal::KeepErrno keep_errno;
  const std::string line = absl::StrCat("jfrw: ", message, "\n");
  sigset_t pipe;
  sigset_t previous;
  sigemptyset(&pipe);
  sigaddset(&pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &pipe, &previous);
  if (TEMP_FAILURE_RETRY(write(fd, line.data(), line.size())) < 0 &&
      errno == EPIPE) {
    const timespec no_wait{};
    sigtimedwait(&pipe, nullptr, &no_wait);
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

absl::StatusOr<LogFunction> OpenLog(const Options& options) {
  JFRW_ASSIGN_OR_RETURN(const std::string path, AbsolutePath(options.log));
  // Opened for each message, since the host may close a descriptor that we keep
  // and give its number to a file of its own.
  const auto open_log = [path] {
    return internal::Descriptor(
        open(path.c_str(),
             O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY,
             0666));
  };
  if (!path.empty() && !open_log().valid()) {
    return internal::SystemError("cannot write the log " +
                                 internal::Quote(path));
  }
  return [open_log, to_file = !path.empty(), most = options.log_level](
             LogLevel level, std::string_view text) {
    if (!most || level > *most) return;
    const internal::KeepErrno keep_errno;
    const internal::Descriptor file =
        to_file ? open_log() : internal::Descriptor();
    PrintLine(file.valid() ? file.get() : STDERR_FILENO, text);
  };
}

absl::StatusOr<std::string> AbsolutePath(std::string_view pattern) {
  if (pattern.empty()) return "";
  JFRW_ASSIGN_OR_RETURN(std::string path, ExpandPath(pattern, getpid()));
  char folder[PATH_MAX];
  if (path.starts_with('/') || getcwd(folder, sizeof folder) == nullptr) {
    return path;
  }
  return absl::StrCat(folder, folder[1] == '\0' ? "" : "/", path);
}

absl::StatusOr<std::string> Destination(const Options& options) {
  if (!options.repository.directory.empty()) {
    return AbsolutePath(options.repository.directory);
  }
  return AbsolutePath(options.file.empty() ? kDefaultFile : options.file);
}

absl::StatusOr<std::string> FinalDump(const Options& options,
                                      const std::string& destination) {
  if (options.repository.directory.empty() || options.file.empty()) return "";
  JFRW_ASSIGN_OR_RETURN(std::string path, AbsolutePath(options.file));
  const std::string action = "cannot write " + internal::Quote(path);
  struct stat file{};
  if (path == destination ||
      (stat(path.c_str(), &file) == 0 && S_ISDIR(file.st_mode))) {
    return internal::SystemError(action, EISDIR);
  }
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  const bool made_by_repository = (destination + "/").starts_with(folder);
  if (access(folder.c_str(), W_OK) == 0 ||
      (errno == ENOENT && made_by_repository)) {
    return path;
  }
  return internal::SystemError(action);
}

RecorderOptions MakeRecorderOptions(const Options& options,
                                    const std::string& destination,
                                    LogFunction log) {
  RecorderOptions recorder = options.recorder;
  if (options.repository.directory.empty()) {
    recorder.output = FileOutput{destination};
  } else {
    recorder.output = RepositoryOutput{destination, options.repository.max_size,
                                       options.repository.max_age};
  }
  recorder.log = std::move(log);
  return recorder;
}

}  // namespace jfrw::tools
