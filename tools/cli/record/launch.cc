#include "tools/cli/record/launch.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "tools/cli/output_file.h"
#include "tools/cli/record/libraries.h"
#include "tools/cli/terminal.h"
#include "tools/options/setup.h"
#include "tools/options/values.h"

namespace jfrw::cli {
namespace {

namespace fs = std::filesystem;
using internal::Quote;

std::string Variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// The first bytes of the program that a shell would run.
std::string StartOfProgram(const std::string& name) {
  std::string path = name;
  for (const absl::string_view folder : absl::StrSplit(Variable("PATH"), ':')) {
    const std::string candidate =
        absl::StrCat(folder.empty() ? "." : folder, "/", name);
    if (!absl::StrContains(path, '/') && access(candidate.c_str(), X_OK) == 0)
      path = candidate;
  }
  return internal::ReadFileStart(path, 64 << 10).value_or("");
}

// Passes on the signals that were sent to us alone. The terminal's reach the
// child by themselves, but for a hangup, which goes to the session's leader.
int RunToEnd(std::vector<std::string>& command) {
  sigset_t awaited;
  sigset_t previous;
  sigemptyset(&awaited);
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD})
    sigaddset(&awaited, signal);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited, &previous);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &previous);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, argv[0], nullptr, &attributes,
                                     argv.data(), environ)) {
    Say(internal::SystemError("cannot run " + Quote(command[0]), error)
            .message());
    return error == ENOENT ? 127 : 126;
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info{};
    if (sigwaitinfo(&awaited, &info) > 0 && info.si_signo != SIGCHLD &&
        (info.si_code != SI_KERNEL ||
         (info.si_signo == SIGHUP && getsid(0) == getpid()))) {
      kill(child, info.si_signo);
    }
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

absl::StatusOr<int> RecordCommand(std::vector<std::string> command,
                                  const RecordFlags& flags, bool every_jvm) {
  if (command.empty())
    return absl::InvalidArgumentError("give a command after --");
  if (flags.file.find_first_of(",\r\n") != std::string::npos) {
    return absl::InvalidArgumentError(
        "with a command, the file's name cannot contain a comma or a line end");
  }
  // A fixed name, so that we can say it; JVMs that a script starts each need
  // one.
  const std::string pattern =
      flags.file.empty() ? tools::kDefaultFile : flags.file;
  std::string options = flags.text;
  std::string file;
  if (!flags.file.empty() || (flags.options.repository.directory.empty() &&
                              !flags.options.perf_map_only)) {
    JFRW_ASSIGN_OR_RETURN(file, tools::AbsolutePath(pattern));
    const bool own_names =
        tools::HasPid(flags.file) || (every_jvm && flags.file.empty());
    const std::string relative =
        fs::path(file).lexically_proximate(fs::current_path());
    absl::StrAppend(&options, ",file=",
                    own_names
                        ? pattern
                        : absl::StrReplaceAll(
                              absl::StrContains(file, ',') ? relative : file,
                              {{"%", "%%"}}));
    if (own_names) file.clear();
  }

  std::string folder = fs::temp_directory_path() / "jfrw-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr)
    return internal::SystemError("cannot create " + Quote(folder));
  const absl::Cleanup remove = [&] {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  };
  const std::string start = StartOfProgram(command[0]);
  const bool is_launcher =
      start.starts_with("\177ELF") && absl::StrContains(start, "JLI_Launch");
  const bool java = every_jvm || is_launcher;
  const std::string library =
      folder + (java ? "/libjfrw_agent.so" : "/libjfrw_preload.so");
  JFRW_ASSIGN_OR_RETURN(OutputFile copy, OutputFile::Create(library));
  JFRW_RETURN_IF_ERROR(copy.Append(java ? AgentLibrary() : PreloadLibrary()));
  JFRW_RETURN_IF_ERROR(copy.Publish());

  const std::string flag = absl::StrCat("-agentpath:", library, "=", options);
  if (every_jvm) {
    // The JVM joins quoted pieces, and has no escapes.
    setenv("JAVA_TOOL_OPTIONS",
           absl::StrCat(Variable("JAVA_TOOL_OPTIONS"), " '",
                        absl::StrReplaceAll(flag, {{"'", "'\"'\"'"}}), "'")
               .c_str(),
           1);
  } else if (is_launcher) {
    command.insert(
        command.begin() + 1,
        (fs::path(command[0]).filename() == "java" ? "" : "-J") + flag);
  } else {
    if (start.starts_with("#!"))
      Say("profiling a script as native code; if it starts a JVM, add --java");
    setenv("LD_PRELOAD",
           absl::StrCat(library, " ", Variable("LD_PRELOAD")).c_str(), 1);
    setenv("JFRW_OPTIONS", options.c_str(), 1);
  }
  std::error_code missing;
  const auto before = fs::last_write_time(file, missing);
  const int status = RunToEnd(command);
  if (!file.empty() && status != 126 && status != 127) {
    Say(fs::last_write_time(file, missing) != before
            ? "wrote " + file
            : "nothing was recorded; a static or set-user-ID program cannot be "
              "preloaded");
  }
  return status;
}

}  // namespace jfrw::cli
