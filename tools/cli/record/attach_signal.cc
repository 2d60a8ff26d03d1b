#include "tools/cli/record/attach_signal.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "tools/cli/record/jvm_flags.h"
#include "tools/cli/record/signal_handler.h"

namespace jfrw::cli {
namespace {

using namespace std::chrono_literals;

// Each is 0 if there is no such thread.
struct HotSpotThreads {
  pid_t vm = 0;  // The only one that HotSpot lets receive SIGQUIT.
  pid_t signal_dispatcher = 0;  // Not started with -Xrs.
  pid_t service = 0;  // Started after signals and attaching have been set up.
  pid_t attach_listener = 0;
};

HotSpotThreads FindThreads(const Target& target) {
  HotSpotThreads threads;
  std::error_code gone;
  for (std::filesystem::directory_iterator task(PathOf(target.proc) + "/task",
                                                gone);
       task != std::filesystem::directory_iterator(); task.increment(gone)) {
    pid_t id = 0;
    if (!absl::SimpleAtoi(task->path().filename().string(), &id)) continue;
    const std::string name =
        internal::ReadFileStart(task->path() / "comm", 16).value_or("");
    // A new thread has its creator's name for a moment, so the first counts.
    const auto match = [&](std::string_view expected, pid_t& thread) {
      if (thread == 0 && name == expected) thread = id;
    };
    match("VM Thread\n", threads.vm);
    match("Signal Dispatch\n", threads.signal_dispatcher);
    match("Service Thread\n", threads.service);
    match("Attach Listener\n", threads.attach_listener);
  }
  return threads;
}

// Nothing if the kernel does not say, as gVisor does not.
std::optional<bool> CatchesSigquit(const Target& target) {
  const auto caught = target.StatusWords("SigCgt:");
  uint64_t mask = 0;
  if (caught.empty() || !absl::SimpleHexAtoi(caught[0], &mask))
    return std::nullopt;
  return (mask >> (SIGQUIT - 1) & 1) != 0;
}

// Older updates of JDK 8 name no thread. They install the handler only once the
// JVM is running.
bool IsRunningJdk8(const Target& target, const std::vector<MappedFile>& files) {
  return target.is_launcher && CatchesSigquit(target).value_or(false) &&
         std::ranges::any_of(files, [](const MappedFile& file) {
           return file.name() == "libjvm.so" &&
                  (absl::StrContains(file.path, "/lib/amd64/") ||
                   absl::StrContains(file.path, "/lib/aarch64/"));
         });
}

absl::Status Refusal(const Target& target, std::string_view reason,
                     bool may_pass = false) {
  return {may_pass ? absl::StatusCode::kUnavailable
                   : absl::StatusCode::kFailedPrecondition,
          absl::StrCat("process ", target.pid, " ", reason)};
}

// A program that embeds the JVM can install a handler of its own afterwards.
absl::Status CheckHandler(const Target& target, pid_t idle_thread,
                          const std::vector<MappedFile>& files) {
  constexpr std::string_view kRemedy =
      "give its JVM -XX:+StartAttachListener, which needs no signal";
  const absl::StatusOr<uint64_t> handler =
      ReadSignalHandler(idle_thread, SIGQUIT);
  if (!handler.ok()) {
    return Refusal(
        target,
        absl::StrCat("embeds a JVM, and SIGQUIT may not be that JVM's (",
                     handler.status().message(), "); run as root, or ",
                     kRemedy),
        absl::IsUnavailable(handler.status()));
  }
  const bool is_hotspots =
      std::ranges::any_of(files, [&](const MappedFile& file) {
        return file.name() == "libjvm.so" && file.begin <= *handler &&
               *handler < file.end;
      });
  if (is_hotspots) return absl::OkStatus();
  return Refusal(target,
                 absl::StrCat("has taken SIGQUIT from its JVM; ", kRemedy));
}

}  // namespace

absl::StatusOr<pid_t> FindThreadToSignal(const Target& target,
                                         std::chrono::nanoseconds waited) {
  // In this order, so that a JDK 8 with a handler has named its threads by now.
  JFRW_ASSIGN_OR_RETURN(const auto files, target.MappedFiles());
  const bool is_running_jdk8 = IsRunningJdk8(target, files);
  const HotSpotThreads threads = FindThreads(target);
  const bool is_unnamed = is_running_jdk8 && threads.vm == 0;
  if (!is_unnamed && (threads.vm == 0 || threads.service == 0)) {
    return Refusal(target, "has loaded libjvm.so, but no JVM is running in it",
                   target.is_launcher || threads.vm != 0 || waited < 1s);
  }
  if (HasAttachDisabled(target)) {
    return Refusal(target,
                   "runs with -XX:+DisableAttachMechanism; restart it without "
                   "that flag, or under jfrw record -- COMMAND");
  }
  if (is_unnamed ? HasReducedSignalUsage(target)
                 : threads.signal_dispatcher == 0) {
    // Such a JVM starts its listener by itself.
    return Refusal(target,
                   absl::StrCat("runs with -Xrs, so it cannot be signalled, "
                                "and its socket /tmp/.java_pid",
                                target.inner_pid, " is missing"),
                   waited < (threads.attach_listener != 0 ? 3s : 1s));
  }
  if (!CatchesSigquit(target).value_or(true))
    return Refusal(target, "has taken SIGQUIT from its JVM");
  if (!target.is_launcher)
    JFRW_RETURN_IF_ERROR(
        CheckHandler(target, threads.signal_dispatcher, files));
  return is_unnamed ? target.pid : threads.vm;
}

absl::Status SendAttachSignal(const Target& target, pid_t thread) {
  // Sent to the process, it could go to a thread of the host's in sigwait().
  const int64_t result = thread == target.pid
                             ? kill(target.pid, SIGQUIT)
                             : syscall(SYS_tgkill, target.pid, thread, SIGQUIT);
  if (result == 0) return absl::OkStatus();
  return internal::SystemError(
      absl::StrCat("cannot signal process ", target.pid));
}

}  // namespace jfrw::cli
