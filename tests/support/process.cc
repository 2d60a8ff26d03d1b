#include "tests/support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"

namespace jfrw::test {
namespace {

std::string ErrorText(int error) {
  return std::generic_category().message(error);
}

std::string Shorten(std::string_view text) {
  constexpr size_t kKept = 3000;  // At each end.
  if (text.size() <= 2 * kKept) return std::string(text);
  return absl::StrCat(text.substr(0, kKept), "\n[...]\n",
                      text.substr(text.size() - kKept));
}

bool HasSanitizerReport(std::string_view text) {
  return absl::StrContains(text, "ERROR: AddressSanitizer") ||
         absl::StrContains(text, ": runtime error: ");  // UBSan's.
}

// Adds those of our variables that `env` does not set.
void InheritEnvironment(std::vector<std::string>& env) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view ours = *entry;
    const std::string_view name = ours.substr(0, ours.find('=') + 1);
    const auto same_name = [&](const auto& e) { return e.starts_with(name); };
    if (std::ranges::none_of(env, same_name)) env.emplace_back(ours);
  }
}

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Runs in the child of fork(), so it must not allocate. Returns on failure.
void Exec(const int (&stdio)[3], const std::string& cwd, char** argv,
          char** env) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (int fd = 0; fd < 3; ++fd) {
    if (dup2(stdio[fd], fd) < 0) return;
  }
  if (cwd.empty() || chdir(cwd.c_str()) == 0) execvpe(argv[0], argv, env);
}

}  // namespace

void Process::Fd::Reset(int fd) {
  if (is_open()) close(fd_);
  fd_ = fd;
}

Process::Process(std::vector<std::string> argv, ProcessOptions options)
    : command_(absl::StrJoin(argv, " ")),
      timeout_(options.timeout),
      deadline_(absl::Now() + timeout_) {
  if (argv.empty()) Fail("empty command");
  InheritEnvironment(options.env);
  std::vector<char*> c_argv = NullTerminated(argv);
  std::vector<char*> c_env = NullTerminated(options.env);

  // A socket, since writing to a dead child's pipe would raise SIGPIPE.
  int pair[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
    Fail("socketpair: " + ErrorText(errno));
  }
  Fd child_in, child_out, child_err, exec_error, child_exec_error;
  in_.Reset(pair[0]);
  child_in.Reset(pair[1]);
  OpenPipe(out_, child_out);
  OpenPipe(err_, child_err);
  OpenPipe(exec_error, child_exec_error);
  for (const int fd : {out_.get(), err_.get()}) {
    fcntl(fd, F_SETFL, O_NONBLOCK);
    fcntl(fd, F_SETPIPE_SZ, 1 << 20);  // Best effort.
  }

  pid_ = fork();
  if (pid_ < 0) Fail("fork: " + ErrorText(errno));
  if (pid_ == 0) {
    Exec({child_in.get(), child_out.get(), child_err.get()}, options.cwd,
         c_argv.data(), c_env.data());
    const int error = errno;
    write(child_exec_error.get(), &error, sizeof error);
    _exit(127);
  }
  running_ = true;

  // A successful exec closes the pipe with nothing in it.
  child_exec_error.Reset();
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(exec_error.get(), &error, sizeof error)) > 0) {
    Fail("cannot start: " + ErrorText(error));
  }
}

Process::~Process() { KillAndReap(); }

void Process::WriteLine(std::string_view line) {
  const std::string text = absl::StrCat(line, "\n");
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t sent =
        send(in_.get(), rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0) {
      rest.remove_prefix(sent);
    } else if (errno == EAGAIN || errno == EINTR) {
      Pump();
    } else {
      Fail("cannot write to stdin: " + ErrorText(errno));
    }
  }
}

std::string Process::ReadLine() {
  size_t end;
  while ((end = result_.out.find('\n', next_line_)) == std::string::npos) {
    if (!out_.is_open()) Fail("stdout ended before the next line");
    Pump();
  }
  const size_t start = std::exchange(next_line_, end + 1);
  return result_.out.substr(start, end - start);
}

void Process::Kill(int signal) {
  if (running_ && kill(pid_, signal) != 0) Fail("kill: " + ErrorText(errno));
}

ProcessResult Process::Wait() {
  in_.Reset();
  while (running_ && !Reap(WNOHANG)) Pump();
  Drain(out_, result_.out);
  Drain(err_, result_.err);
  if (HasSanitizerReport(result_.err)) Fail("a sanitizer found an error");
  return result_;
}

void Process::OpenPipe(Fd& read_end, Fd& write_end) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) Fail("pipe: " + ErrorText(errno));
  read_end.Reset(ends[0]);
  write_end.Reset(ends[1]);
}

// One read as large as the pipe, so that a child that never stops writing
// cannot keep us from the deadline.
void Process::Drain(Fd& pipe, std::string& text) {
  if (!pipe.is_open()) return;
  int available = 0;
  ioctl(pipe.get(), FIONREAD, &available);
  const size_t old_size = text.size();
  text.resize(old_size + available + 1);
  const ssize_t got = read(pipe.get(), &text[old_size], available + 1);
  text.resize(old_size + std::max<ssize_t>(got, 0));
  if (got == 0) pipe.Reset();
}

void Process::Pump() {
  if (absl::Now() > deadline_) {
    Fail("timed out after " + absl::FormatDuration(timeout_));
  }
  // Closed pipes mean that the child is about to end. poll() skips them.
  pollfd pipes[] = {{out_.get(), POLLIN}, {err_.get(), POLLIN}};
  poll(pipes, 2, out_.is_open() || err_.is_open() ? 50 : 1);
  Drain(out_, result_.out);
  Drain(err_, result_.err);
}

bool Process::Reap(int wait_flags) {
  int status = 0;
  rusage usage{};
  const auto got = TEMP_FAILURE_RETRY(wait4(pid_, &status, wait_flags, &usage));
  if (got == 0) return false;
  running_ = false;
  if (got < 0) return true;  // Someone else reaped it; the status is lost.
  if (WIFEXITED(status)) result_.exit_code = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) result_.signal = WTERMSIG(status);
  result_.cpu_seconds =
      absl::ToDoubleSeconds(absl::DurationFromTimeval(usage.ru_utime) +
                            absl::DurationFromTimeval(usage.ru_stime));
  result_.max_rss_kb = usage.ru_maxrss;
  return true;
}

void Process::KillAndReap() {
  if (!running_) return;
  kill(pid_, SIGKILL);
  Reap(0);
}

void Process::Fail(std::string_view what) {
  KillAndReap();
  Drain(out_, result_.out);
  Drain(err_, result_.err);
  throw std::runtime_error(
      absl::StrCat(what, "\n", Describe(command_, result_)));
}

ProcessResult Run(std::vector<std::string> argv, ProcessOptions options) {
  return Process(std::move(argv), std::move(options)).Wait();
}

ProcessResult RunOrThrow(const std::vector<std::string>& argv,
                         ProcessOptions options) {
  ProcessResult result = Run(argv, std::move(options));
  if (result.exit_code != 0)
    throw std::runtime_error(Describe(absl::StrJoin(argv, " "), result));
  return result;
}

std::string Describe(std::string_view command, const ProcessResult& result) {
  return absl::StrCat(
      "command: ", Shorten(command), "\n",
      result.signal != 0 ? absl::StrCat("signal: ", result.signal)
                         : absl::StrCat("exit code: ", result.exit_code),
      "\nstdout:\n", Shorten(result.out), "\nstderr:\n", Shorten(result.err));
}

}  // namespace jfrw::test
