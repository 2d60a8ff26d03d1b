#ifndef JFRW_TESTS_SUPPORT_PROCESS_H_
#define JFRW_TESTS_SUPPORT_PROCESS_H_

// Child processes for tests and benchmarks. A child that cannot start, or runs
// out of time, throws std::runtime_error with its command and output. Its exit
// status is only reported.

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"

namespace jfrw::test {

struct ProcessResult {
  int exit_code = -1;  // -1 if a signal ended it.
  int signal = 0;      // The signal that ended it, or 0.
  std::string out;     // All of stdout, with what ReadLine() has returned.
  std::string err;
  double cpu_seconds = 0;  // User and system, with children that it waited for.
  long max_rss_kb = 0;     // The kernel starts this from our own size at fork.
};

struct ProcessOptions {
  std::vector<std::string> env;  // NAME=value, over our own environment.
  std::string cwd;               // Empty for ours.
  absl::Duration timeout = absl::Minutes(3);  // For the child's whole life.
};

// A running child. Use it from one thread at a time. Its output is collected
// only during a call, so a child that writes over 1 MiB between calls waits.
class Process {
 public:
  // Looks for argv[0] on our PATH unless it has a slash.
  explicit Process(std::vector<std::string> argv, ProcessOptions options = {});

  // Kills and reaps the child unless Wait() has returned.
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }

  // Sends `line` and a newline to stdin. Throws if the child has closed it.
  void WriteLine(std::string_view line);

  // The next line of stdout, without its newline. Throws if stdout ends first.
  std::string ReadLine();

  // Does nothing once the child is reaped, when its pid may be another's.
  void Kill(int signal);

  // Closes stdin and waits for the child, but not its descendants, to end.
  // Throws if stderr has a report of ASan or UBSan, which a test that expects a
  // failure, or a shell in between, would otherwise hide.
  ProcessResult Wait();

 private:
  // Owns a file descriptor.
  class Fd {
   public:
    Fd() = default;
    ~Fd() { Reset(); }
    Fd(const Fd&) = delete;
    Fd& operator=(const Fd&) = delete;
    int get() const { return fd_; }
    bool is_open() const { return fd_ >= 0; }
    void Reset(int fd = -1);

   private:
    int fd_ = -1;
  };

  void OpenPipe(Fd& read_end, Fd& write_end);
  static void Drain(Fd& pipe, std::string& text);

  // Waits briefly for output and collects it. Fails once the time is up.
  void Pump();
  bool Reap(int wait_flags);
  void KillAndReap();
  [[noreturn]] void Fail(std::string_view what);

  const std::string command_;
  const absl::Duration timeout_;
  const absl::Time deadline_;
  pid_t pid_ = -1;
  bool running_ = false;  // Started and not yet reaped.
  Fd in_;
  Fd out_;
  Fd err_;
  size_t next_line_ = 0;  // In result_.out.
  ProcessResult result_;
};

// Runs a command to its end, with nothing on stdin.
ProcessResult Run(std::vector<std::string> argv, ProcessOptions options = {});

// As Run(), but throws std::runtime_error unless the command exits with 0.
ProcessResult RunOrThrow(const std::vector<std::string>& argv,
                         ProcessOptions options = {});

// The command, how it ended and its output, shortened, for a failure message.
std::string Describe(std::string_view command, const ProcessResult& result);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SUPPORT_PROCESS_H_
