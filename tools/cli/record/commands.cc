#include "tools/cli/record/commands.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "session/setup.h"
#include "session/values.h"
#include "tools/cli/ps/command.h"
#include "tools/cli/record/attach.h"
#include "tools/cli/record/flags.h"
#include "tools/cli/record/keep_last.h"
#include "tools/cli/record/launch.h"
#include "tools/cli/record/outputs.h"
#include "tools/cli/record/request.h"
#include "tools/cli/terminal.h"
#include "tools/control/channel.h"

namespace jfrw::cli {
namespace {

using control::Message;
using internal::Descriptor;

// Blocks the signals that would end us and returns a signalfd for them, so that
// we are not killed while we have files in the target's folders.
Descriptor BlockSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Descriptor(signalfd(-1, &signals, SFD_CLOEXEC));
}

absl::StatusOr<pid_t> TakePid(const Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const auto operands, arguments.Operands());
  // asprof takes its action anywhere.
  for (const Command* action : {&kStart, &kStop, &kDump, &kStatus}) {
    if (operands.size() > 1 && operands[0] == action->name) {
      return absl::InvalidArgumentError(
          absl::StrCat("the command comes first, as in jfrw ", action->name,
                       " [FLAGS] PID"));
    }
  }
  JFRW_ASSIGN_OR_RETURN(const std::string word,
                        arguments.OnlyOperand("the JVM's process id or name"));
  pid_t pid = 0;
  if (!absl::SimpleAtoi(word, &pid)) return FindJvmNamed(word);
  if (pid > 0) return pid;
  return absl::InvalidArgumentError(internal::Quote(word) +
                                    " is not a process id");
}

// A reply, with the socket that goes on to carry a recording's messages.
struct ReplyAndSocket : Reply {
  Descriptor socket;
};

// Gives the agent `options` and, unless `pattern` is empty, a new file.
absl::StatusOr<ReplyAndSocket> SendRequest(pid_t pid,
                                           const std::string& options,
                                           const std::string& pattern,
                                           bool follow = false) {
  JFRW_ASSIGN_OR_RETURN(const Target target, FindAndLockTarget(pid));
  ReplyAndSocket answered;
  if (!target.has_agent && !options.starts_with("start")) {
    answered.answer = "no recording is running";
    if (options == "status") return answered;
    return absl::FailedPreconditionError(answered.answer +
                                         "; begin one with start");
  }
  JFRW_ASSIGN_OR_RETURN(Request request, Request::Make(options, pattern, pid));
  const auto exchange = [&](int socket) -> absl::Status {
    JFRW_ASSIGN_OR_RETURN(static_cast<Reply&>(answered), request.Send(socket));
    return absl::OkStatus();
  };
  JFRW_ASSIGN_OR_RETURN(answered.socket,
                        ConnectToAgent(target, follow, exchange));
  return answered;
}

absl::StatusOr<ReplyAndSocket> StartRecording(pid_t pid,
                                              const RecordFlags& flags,
                                              const Output& output,
                                              bool follow) {
  if (!flags.options.children)
    return absl::InvalidArgumentError("--children goes with a native command");
  const bool has_repository = !flags.options.repository.directory.empty();
  if (has_repository && !output.pattern.empty()) {
    return absl::InvalidArgumentError(
        "give -f or --repository; jfrw dump copies a repository to a file");
  }
  const bool needs_name =
      output.pattern.empty() && !has_repository && !flags.options.perf_map_only;
  return SendRequest(pid, flags.text,
                     needs_name ? session::kDefaultFile : output.pattern,
                     follow);
}

// Returns when the recording has ended, by itself or on a signal to us.
absl::Status WaitForRecordingEnd(pid_t pid, const ReplyAndSocket& started,
                                 const Descriptor& signals,
                                 const session::Options& options) {
  using std::chrono::seconds;
  const auto begun = std::chrono::steady_clock::now();
  const std::string total =
      options.timeout
          ? absl::StrCat(" of ",
                         std::chrono::ceil<seconds>(*options.timeout).count())
          : "";
  pollfd waiting[] = {{.fd = started.socket.get(), .events = POLLIN},
                      {.fd = signals.get(), .events = POLLIN}};
  std::optional<std::chrono::steady_clock::time_point> interrupted;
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
    } else if (waiting[1].revents != 0 &&
               started.answer == control::kEndsOnShutdown) {
      signalfd_siginfo taken{};
      std::ignore = read(signals.get(), &taken, sizeof taken);
      // A `stop` might end the recording beside ours.
      shutdown(started.socket.get(), SHUT_WR);
      // timeout(1) signals both its child and its process group.
      const auto now = std::chrono::steady_clock::now();
      if (!interrupted) interrupted = now;
      if (now - *interrupted > seconds(2)) {
        return absl::CancelledError(
            "interrupted again before the JVM had finished the recording");
      }
    } else if (waiting[1].revents != 0) {
      const absl::Status stopped =
          SendRequest(pid, options.perf_map_only ? "stop,perfmap" : "stop", "")
              .status();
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
  JFRW_ASSIGN_OR_RETURN(const Output output, Output::Plan(flags.output, pid));
  const Descriptor signals = BlockSignals();
  JFRW_ASSIGN_OR_RETURN(const ReplyAndSocket started,
                        StartRecording(pid, flags, output, /*follow=*/true));
  absl::Status result =
      WaitForRecordingEnd(pid, started, signals, flags.options);
  if (started.path.empty()) {
    JFRW_RETURN_IF_ERROR(result);
    Say("the recording has ended");
    return 0;
  }
  std::string path = started.path;
  if (std::error_code missing;
      !std::filesystem::equivalent(PathOf(started.file), path, missing)) {
    JFRW_ASSIGN_OR_RETURN(path, RecoverMovedFile(started.file, started.path));
    result.Update(absl::AbortedError(
        absl::StrCat("another program removed, moved or truncated ",
                     started.path, " during the recording")));
  }
  result.Update(FinishOutputs({path}, output));
  JFRW_RETURN_IF_ERROR(result);
  return 0;
}

absl::StatusOr<int> Start(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const RecordFlags flags, RecordFlags::Take(arguments));
  JFRW_ASSIGN_OR_RETURN(const pid_t pid, TakePid(arguments));
  absl::Status draws = absl::InvalidArgumentError(
      "start writes a recording; name a flame graph, and give its flags, with "
      "jfrw stop -f or jfrw dump -f, which draw it");
  if (!flags.output.picture.empty()) return draws;
  JFRW_ASSIGN_OR_RETURN(const Output output, Output::Plan(flags.output, pid));
  if (!output.flame.empty()) return draws;
  BlockSignals();
  JFRW_ASSIGN_OR_RETURN(const ReplyAndSocket reply,
                        StartRecording(pid, flags, output, /*follow=*/false));
  // The JVM got the file before it had its name. A flush makes it look that
  // name up, so that it can begin a new file there if this one is removed.
  if (!reply.path.empty()) std::ignore = SendRequest(pid, "dump", "");
  const std::string& path =
      reply.path.empty() ? flags.options.repository.directory : reply.path;
  Say(absl::StrCat(
      path.empty() ? "keeping perf's map current" : "recording to ", path,
      "; end it with jfrw stop ", path.empty() ? "--perfmap " : "", pid));
  return 0;
}

// Naming a recording's own file to stop or dump asks for no copy.
bool IsRecordingTo(pid_t pid, const std::string& pattern) {
  const auto path = session::ExpandPath(pattern, pid);
  std::error_code missing;
  if (!path.ok() || !std::filesystem::is_regular_file(*path, missing))
    return false;
  const auto status = SendRequest(pid, "status", "");
  return status.ok() &&
         status->answer.starts_with(
             absl::StrCat("recording to ",
                          std::filesystem::absolute(*path).string(), " for "));
}

absl::StatusOr<int> RunAgentCommand(Arguments& arguments,
                                    const std::string& action) {
  if (action == "stop" && arguments.TakeFlag({"--perfmap"})) {
    JFRW_ASSIGN_OR_RETURN(const pid_t pid, TakePid(arguments));
    BlockSignals();
    JFRW_RETURN_IF_ERROR(SendRequest(pid, "stop,perfmap", "").status());
    Say("stopped");
    return 0;
  }
  OutputFlags flags;
  if (action != "status") {
    JFRW_ASSIGN_OR_RETURN(flags, TakeOutputFlags(arguments));
  }
  if (action == "stop" && flags.last.count() != 0)
    return absl::InvalidArgumentError("--last goes with dump");
  JFRW_ASSIGN_OR_RETURN(const pid_t pid, TakePid(arguments));
  JFRW_ASSIGN_OR_RETURN(Output output, Output::Plan(flags, pid));
  BlockSignals();
  const bool is_part = flags.last.count() != 0;
  if (output.flame.empty() && IsRecordingTo(pid, flags.file)) {
    if (is_part)
      return absl::InvalidArgumentError(
          "-f names the recording's own file; --last needs another");
    output = {};
  }
  if (is_part && output.pattern.empty()) output.pattern = session::kDefaultFile;
  const std::string options =
      is_part ? absl::StrCat(action, ",last=", flags.last.count(), "ns")
              : action;
  JFRW_ASSIGN_OR_RETURN(const ReplyAndSocket reply,
                        SendRequest(pid, options, output.pattern));
  if (is_part) {
    if (const absl::Status cut = KeepLast(reply.path, flags.last); !cut.ok()) {
      return absl::AbortedError(absl::StrCat(
          cut.message(), "; ", reply.path, " holds more than --last asks for"));
    }
  }
  if (action == "status") {
    std::puts(Printable(reply.answer).c_str());
    return 0;
  }
  if (reply.path.empty()) {
    Say(action == "stop" ? "stopped" : "flushed");
  } else {
    JFRW_RETURN_IF_ERROR(FinishOutputs({reply.path}, output));
  }
  // The answer says what another program did to the recording's own file.
  if (!reply.answer.empty()) return absl::AbortedError(reply.answer);
  return 0;
}

}  // namespace

// A paragraph of the help, which is a literal.
#define JFRW_OUTPUT_HELP                                                       \
  "  -f, --file FILE      The output, of the kind that its name says: .jfr,\n" \
  "                       .jfr.zst, .html, .svg or .collapsed\n"               \
  "  -o, --output flamegraph|collapsed|jfr\n"                                  \
  "                       The kind of output. Without -f, the first two go "   \
  "to\n"                                                                       \
  "                       stdout if that is redirected, else to "              \
  "jfrw-%p-%t.*\n"                                                             \
  "\n"                                                                         \
  "A flame graph takes the flags of jfrw flame, such as --threads, "           \
  "--reverse,\n"                                                               \
  "--title, --minwidth, -I and -X.\n"

constexpr Command kRecord{"record",
                          "Profile a running JVM, or a Java or native command",
                          R"(Usage: jfrw record [FLAGS] PID|NAME
       jfrw record [FLAGS] -- COMMAND...

Profiles a running JVM until the time is up or you press Ctrl-C. It may be in a
container or another user's, and NAME is its main class or jar, as in jfrw ps.
A recording that the JVM already has goes on beside this one. Or runs a command,
and passes on its exit status. The output is jfrw-%p-%t.jfr by default.

  -d, --duration T     Stop after this long: 30, 90s or 5min
  -e, --event EVENTS   cpu (the default), wall, lock, alloc, nativemem, or
                       several, as in cpu,lock. cpu-clock is cpu from perf
                       events, with short intervals and kernel frames
  -i, --interval T     CPU time per sample (10ms)
  --wall [T]           Sample every thread, running or waiting, once in T (50ms)
  --lock [T]           Record lock waits, one for each T waited (10us)
  --alloc [BYTES]      Sample Java allocations, one for each BYTES (512k)
  --live               Add the sampled objects that are still reachable
  --nativemem [BYTES]  Sample malloc and its relatives (512k)
  --context            Put each thread's trace and span on its events
  --jfrsync [C]        Add the JDK's own events: default, profile or a .jfc file
  -j, --jstackdepth N  Frames to keep (2048)
  --clock C            monotonic (the default), monotonic_raw, boottime or tsc
  --java               The command is a script: profile the JVMs that it starts
  --children no        Leave out the processes that a native command starts.
                       They are joined into FILE, unless its name has %p
)" JFRW_OUTPUT_HELP R"(
Every other option of the agent is a flag too: --vthreads, --perfmap, --cputime,
--cstack no, --memlimit 64m.

Examples:
  jfrw record -d 30 -f app.html 4242
  jfrw record -e cpu,lock -i 1ms -f app.jfr shop.jar
  jfrw record -f build.jfr -- javac Main.java
)",
                          Record};

constexpr Command kStart{"start",
                         "Begin a recording in a running JVM, and return",
                         R"(Usage: jfrw start [FLAGS] PID|NAME

Takes the flags of jfrw record, less those of a flame graph. The JVM writes the
file until jfrw stop, or until the time given with -d is up.

Example:
  jfrw start --lock -e cpu -f app.jfr 4242
)",
                         Start};

constexpr Command kStop{
    "stop", "End a JVM's recording",
    R"(Usage: jfrw stop [FLAGS] PID|NAME

With -f or -o it also copies the recording, or draws it.

  --perfmap            End only perf's map, and let a recording go on
)" JFRW_OUTPUT_HELP R"(
Examples:
  jfrw stop 4242
  jfrw stop -f app.html 4242
)",
    [](Arguments& arguments) { return RunAgentCommand(arguments, "stop"); }};

constexpr Command kDump{
    "dump", "Copy what a JVM has recorded so far",
    R"(Usage: jfrw dump [FLAGS] PID|NAME

Makes a consistent copy, or draws one, and the recording goes on. Without a
flag it only flushes.

  --last T             Only the last 30, 90s or 5min. Without -f, the output is
                       jfrw-%p-%t.jfr
)" JFRW_OUTPUT_HELP R"(
Examples:
  jfrw dump -f so-far.jfr 4242
  jfrw dump --last 5min -f spike.html 4242
)",
    [](Arguments& arguments) { return RunAgentCommand(arguments, "dump"); }};

constexpr Command kStatus{
    "status", "Say what a JVM is recording",
    R"(Usage: jfrw status PID|NAME

Example:
  jfrw status 4242
)",
    [](Arguments& arguments) { return RunAgentCommand(arguments, "status"); }};

}  // namespace jfrw::cli
