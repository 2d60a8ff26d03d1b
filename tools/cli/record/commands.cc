#include "tools/cli/record/commands.h"

#include <poll.h>
#include <sys/signalfd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "tools/cli/output_file.h"
#include "tools/cli/record/attach.h"
#include "tools/cli/record/flags.h"
#include "tools/cli/record/launch.h"
#include "tools/cli/terminal.h"
#include "tools/control/channel.h"
#include "tools/options/setup.h"
#include "tools/options/values.h"

namespace jfrw::cli {
namespace {

using control::Message;
using internal::Descriptor;

// From here on these wait in a descriptor, so that none ends us while we have
// files in the target's folders.
Descriptor HoldSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

absl::StatusOr<pid_t> TakePid(const Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const std::string word,
                        arguments.OnlyOperand("the JVM's process id"));
  pid_t pid = 0;
  if (absl::SimpleAtoi(word, &pid) && pid > 0) return pid;
  return absl::InvalidArgumentError(
      internal::Quote(word) +
      " is not a process id; to run a command, put -- before it");
}

struct Reply {
  std::string answer;
  std::string file;   // Absolute; empty if the agent was given none.
  Descriptor socket;  // Goes on to carry a recording's messages.
  bool ended = false;
};

// Gives the agent `options` and, unless `pattern` is empty, a new file. That
// replaces what is at its path only if the agent accepts.
absl::StatusOr<Reply> Ask(pid_t pid, const std::string& options,
                          const std::string& pattern) {
  JFRW_ASSIGN_OR_RETURN(const Target target, Target::Find(pid));
  Reply reply;
  if (target.agent_path.empty() && !options.starts_with("start")) {
    reply.answer = "no recording is running";
    if (options == "status") return reply;
    return absl::FailedPreconditionError(reply.answer +
                                         "; begin one with start");
  }
  std::optional<OutputFile> file;
  if (!pattern.empty()) {
    const auto path = tools::ExpandPath(pattern, pid);
    if (!path.ok())
      return absl::InvalidArgumentError(
          absl::StrCat(internal::Quote(pattern), " ", path.status().message()));
    reply.file = std::filesystem::absolute(*path);
    JFRW_ASSIGN_OR_RETURN(file, OutputFile::Create(reply.file));
  }
  const auto converse = [&](int socket) {
    control::Send(socket, Message::kRequest, options + '\0' + reply.file,
                  file ? file->descriptor() : -1);
    while (const std::optional<Message> message = control::Receive(socket)) {
      if (message->kind == Message::kRemark) Say(message->text);
      if (message->kind == Message::kRefused)
        return absl::FailedPreconditionError(message->text);
      reply.ended = reply.ended || message->kind == Message::kEnded;
      if (message->kind == Message::kDone) reply.answer = message->text;
      if (message->kind == Message::kDone || reply.ended)
        return absl::OkStatus();
    }
    return absl::AbortedError("the JVM did not answer; it may have exited");
  };
  JFRW_ASSIGN_OR_RETURN(reply.socket, ReachAgent(target, converse));
  if (file) {
    JFRW_RETURN_IF_ERROR(file->Publish());
    file->Abandon();
  }
  return reply;
}

absl::StatusOr<Reply> Begin(pid_t pid, const RecordFlags& flags) {
  if (flags.options.perf_map_only && flags.file.empty())
    return Ask(pid, flags.text, "");
  if (flags.options.repository.directory.empty()) {
    return Ask(pid, flags.text,
               flags.file.empty() ? tools::kDefaultFile : flags.file);
  }
  if (flags.file.empty()) return Ask(pid, flags.text, "");
  return absl::InvalidArgumentError(
      "give -f or --repository; jfrw dump copies a repository to a file");
}

// Returns when the recording has ended, by itself or on a signal to us.
absl::Status Follow(pid_t pid, const Reply& started, const Descriptor& signals,
                    const tools::Options& options) {
  using std::chrono::seconds;
  const auto begun = std::chrono::steady_clock::now();
  const std::string total =
      options.timeout
          ? absl::StrCat(" of ",
                         std::chrono::ceil<seconds>(*options.timeout).count())
          : "";
  pollfd waiting[] = {{.fd = started.socket.get(), .events = POLLIN},
                      {.fd = signals.get(), .events = POLLIN}};
  while (!started.ended) {
    const auto elapsed =
        duration_cast<seconds>(std::chrono::steady_clock::now() - begun);
    ShowProgress(absl::StrCat("Recording process ", pid, ": ", elapsed.count(),
                              total, " s. Ctrl-C stops."));
    poll(waiting, 2, 500);
    if (waiting[0].revents != 0) {
      const std::optional<Message> message = control::Receive(waiting[0].fd);
      if (!message)
        Say("the JVM has ended; the recording has what was flushed by then");
      if (!message) break;
      if (message->kind == Message::kEnded)
        return message->text.empty() ? absl::OkStatus()
                                     : absl::AbortedError(message->text);
      Say(message->text);
    } else if (waiting[1].revents != 0) {
      const absl::Status stopped = Ask(pid, "stop", "").status();
      // Ctrl-C may have reached the JVM as well.
      if (poll(waiting, 1, stopped.ok() ? 0 : 2000) <= 0 || stopped.ok())
        return stopped;
      waiting[1].fd = -1;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<int> Record(Arguments& arguments) {
  const bool every_jvm = arguments.TakeFlag({"--java"});
  JFRW_ASSIGN_OR_RETURN(const RecordFlags flags, RecordFlags::Take(arguments));
  if (arguments.tail()) {
    if (arguments.words().empty())
      return RecordCommand(*arguments.tail(), flags, every_jvm);
    return absl::InvalidArgumentError(
        "unexpected " + internal::Quote(arguments.words()[0]) + " before --");
  }
  if (every_jvm)
    return absl::InvalidArgumentError(
        "--java goes with a command; a pid needs no such flag");
  JFRW_ASSIGN_OR_RETURN(const pid_t pid, TakePid(arguments));
  const Descriptor signals = HoldSignals();
  JFRW_ASSIGN_OR_RETURN(const Reply started, Begin(pid, flags));
  JFRW_RETURN_IF_ERROR(Follow(pid, started, signals, flags.options));
  Say(started.file.empty() ? "the recording has ended"
                           : "wrote " + started.file);
  return 0;
}

absl::StatusOr<int> Start(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const RecordFlags flags, RecordFlags::Take(arguments));
  JFRW_ASSIGN_OR_RETURN(const pid_t pid, TakePid(arguments));
  HoldSignals();
  JFRW_ASSIGN_OR_RETURN(const Reply reply, Begin(pid, flags));
  const std::string& output =
      reply.file.empty() ? flags.options.repository.directory : reply.file;
  Say(absl::StrCat(
      output.empty() ? "keeping perf's map current" : "recording to ", output,
      "; end it with jfrw stop ", pid));
  return 0;
}

// Naming a recording's own file to stop or dump asks for no copy.
bool IsRecordingTo(pid_t pid, const std::string& pattern) {
  const auto path = tools::ExpandPath(pattern, pid);
  std::error_code missing;
  if (!path.ok() || !std::filesystem::is_regular_file(*path, missing))
    return false;
  const auto status = Ask(pid, "status", "");
  return status.ok() &&
         status->answer.starts_with(
             absl::StrCat("recording to ",
                          std::filesystem::absolute(*path).string(), " for "));
}

absl::StatusOr<int> Order(Arguments& arguments, const std::string& action) {
  std::optional<std::string> file;
  if (action != "status") {
    JFRW_ASSIGN_OR_RETURN(file, arguments.TakeValue({"-f", "--file"}));
  }
  JFRW_ASSIGN_OR_RETURN(const pid_t pid, TakePid(arguments));
  HoldSignals();
  if (file && IsRecordingTo(pid, *file)) file.reset();
  JFRW_ASSIGN_OR_RETURN(const Reply reply, Ask(pid, action, file.value_or("")));
  if (action == "status") {
    std::puts(Printable(reply.answer).c_str());
  } else {
    Say(!reply.file.empty() ? "wrote " + reply.file
        : action == "stop"  ? "stopped"
                            : "flushed");
  }
  return 0;
}

}  // namespace

constexpr Command kRecord{"record",
                          "Profile a running JVM, or a Java or native command",
                          R"(Usage: jfrw record [FLAGS] PID
       jfrw record [FLAGS] -- COMMAND...

Profiles a running JVM until the time is up or you press Ctrl-C. It may be in a
container or another user's. Or runs a command, and passes on its exit status.

  -d SECONDS    Stop after this long; also 90s or 5min
  -e EVENTS     cpu (the default), lock, or cpu,lock
  -i T          CPU time per sample (10ms)
  --lock [T]    Record lock waits, one for each T waited (10us)
  -j N          Frames to keep (2048)
  --clock C     monotonic (the default), monotonic_raw, boottime or tsc
  -f FILE       jfrw-%p-%t.jfr by default; a name ending in .zst is compressed
  --java        The command is a script: profile the JVMs that it starts

Every other option of the agent is a flag too: --vthreads, --perfmap, --cputime,
--cstack no, --memlimit 64m.

Examples:
  jfrw record -d 30 -f app.jfr 4242
  jfrw record -e cpu,lock -i 1ms 4242
  jfrw record -f build.jfr -- javac Main.java
)",
                          Record};

constexpr Command kStart{"start",
                         "Begin a recording in a running JVM, and return",
                         R"(Usage: jfrw start [FLAGS] PID

Takes the flags of jfrw record. The JVM writes the file until jfrw stop, or until
the time given with -d is up.

Example:
  jfrw start --lock -e cpu -f app.jfr 4242
)",
                         Start};

constexpr Command kStop{
    "stop", "End a JVM's recording",
    R"(Usage: jfrw stop [-f FILE] PID

  -f FILE    Also copy the recording to this file

Example:
  jfrw stop 4242
)",
    [](Arguments& arguments) { return Order(arguments, "stop"); }};

constexpr Command kDump{
    "dump", "Copy what a JVM has recorded so far",
    R"(Usage: jfrw dump [-f FILE] PID

Makes a consistent copy, and the recording goes on. Without -f it only flushes.

Example:
  jfrw dump -f so-far.jfr 4242
)",
    [](Arguments& arguments) { return Order(arguments, "dump"); }};

constexpr Command kStatus{
    "status", "Say what a JVM is recording",
    R"(Usage: jfrw status PID

Example:
  jfrw status 4242
)",
    [](Arguments& arguments) { return Order(arguments, "status"); }};

}  // namespace jfrw::cli
