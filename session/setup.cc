#include "session/setup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/descriptor_thread.h"
#include "base/keep_errno.h"
#include "base/libc.h"
#include "base/path.h"
#include "base/status.h"
#include "session/values.h"

namespace jfrw::session {
namespace {

using internal::Quote;

// A recording, a jar or a program. Zeros are what logrotate leaves in a log.
bool IsBinaryFile(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return false;
  const std::string start = internal::ReadFileStart(path, 64).value_or("");
  const size_t zero = start.find('\0');
  return zero != 0 && zero != std::string::npos;
}

// Only opens the log if `message` is empty.
absl::Status AppendToLog(const std::string& path, std::string_view message) {
  return internal::WithOwnDescriptors([&] {
    const std::string action = "cannot write the log " + Quote(path);
    if (IsBinaryFile(path))
      return absl::FailedPreconditionError(action + ": it is not a text file");
    const internal::Descriptor file(
        open(path.c_str(),
             O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY,
             0666));
    if (!file.valid()) return internal::SystemError(action);
    if (!message.empty()) PrintLine(file.get(), message);
    return absl::OkStatus();
  });
}

// A daemon may have closed stderr, and given its number to a file of data.
bool IsStillStderr(const struct stat& at_start) {
  struct stat now{};
  return fstat(STDERR_FILENO, &now) == 0 &&
         ((now.st_dev == at_start.st_dev && now.st_ino == at_start.st_ino) ||
          (fcntl(STDERR_FILENO, F_GETFL) & O_APPEND) != 0 ||
          isatty(STDERR_FILENO) != 0);
}

}  // namespace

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

absl::StatusOr<LogFunction> OpenLog(const Options& options, bool at_launch) {
  JFRW_ASSIGN_OR_RETURN(std::string path, AbsolutePath(options.log));
  JFRW_ASSIGN_OR_RETURN(const std::string file, AbsolutePath(options.file));
  const auto is_output = [&] {
    return !path.empty() && !internal::IsStream(path) &&
           (path == file || internal::IsSameFile(path, file));
  };
  absl::Status status;
  if (!path.empty() && !is_output()) status = AppendToLog(path, "");
  if (is_output()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "log and file are both ", Quote(path), "; give the log another name"));
  }
  if (!status.ok()) {
    if (!at_launch) return status;
    PrintLine(STDERR_FILENO,
              absl::StrCat(internal::Explain(status), "; using stderr"));
    path.clear();
  }
  struct stat error_file{};
  fstat(STDERR_FILENO, &error_file);
  return [path, error_file, most = options.log_level](LogLevel level,
                                                      std::string_view text) {
    if (!most || level > *most) return;
    const internal::KeepErrno keep_errno;
    if (!path.empty() && AppendToLog(path, text).ok()) return;
    if (IsStillStderr(error_file)) PrintLine(STDERR_FILENO, text);
  };
}

absl::StatusOr<std::string> AbsolutePath(std::string_view pattern) {
  if (pattern.empty()) return "";
  JFRW_ASSIGN_OR_RETURN(const std::string path, ExpandPath(pattern, getpid()));
  return internal::AbsolutePath(path);
}

absl::StatusOr<std::unique_ptr<OutputClaim>> ClaimFile(std::string_view pattern,
                                                       const LogFunction& log) {
  JFRW_ASSIGN_OR_RETURN(const std::string path, AbsolutePath(pattern));
  JFRW_ASSIGN_OR_RETURN(auto claim,
                        OutputClaim::Make(path, HasTime(pattern),
                                          /*contested=*/!HasPid(pattern)));
  if (claim->was_in_use()) {
    log(LogLevel::kWarning,
        absl::StrCat("a running recording is writing ", Quote(path),
                     "; this one goes to ", Quote(claim->path())));
  }
  if (!claim->aside_path().empty())
    log(LogLevel::kInfo, "the earlier recording is " + claim->aside_path());
  return claim;
}

absl::StatusOr<Outputs> Outputs::Claim(const Options& options,
                                       const LogFunction& log) {
  Outputs outputs;
  JFRW_ASSIGN_OR_RETURN(outputs.repository,
                        AbsolutePath(options.repository.directory));
  if (options.file.empty() && !outputs.repository.empty()) return outputs;
  JFRW_ASSIGN_OR_RETURN(
      outputs.claim,
      ClaimFile(options.file.empty() ? kDefaultFile : options.file, log));
  outputs.file = outputs.claim->path();
  if (outputs.file == outputs.repository) {
    return absl::InvalidArgumentError(
        absl::StrCat("file and repository are both ", Quote(outputs.file),
                     "; give the file another name"));
  }
  return outputs;
}

void Outputs::Keep() {
  if (claim != nullptr) claim->Keep();
  claim.reset();
}

RecorderOptions MakeRecorderOptions(const Options& options,
                                    const Outputs& outputs, LogFunction log) {
  RecorderOptions recorder = options.recorder;
  if (outputs.repository.empty()) {
    recorder.output = FileOutput{outputs.file};
  } else {
    RepositoryOutput repository = options.repository;
    repository.directory = outputs.repository;
    repository.file = outputs.file;
    recorder.output = std::move(repository);
  }
  recorder.log = std::move(log);
  return recorder;
}

void ReportNoRecording(const absl::Status& cause) {
  PrintLine(STDERR_FILENO, absl::StrCat(internal::Explain(cause),
                                        "; running without a recording"));
}

}  // namespace jfrw::session
