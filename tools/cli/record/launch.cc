#include "tools/cli/record/launch.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "session/setup.h"
#include "session/values.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/record/children.h"
#include "tools/cli/record/launch_socket.h"
#include "tools/cli/record/libraries.h"
#include "tools/cli/record/new_files.h"
#include "tools/cli/record/outputs.h"
#include "tools/cli/record/platform.h"
#include "tools/cli/record/target.h"
#include "tools/cli/record/tree_recording.h"
#include "tools/cli/record/unpack.h"
#include "tools/cli/terminal.h"
#include "tools/control/channel.h"

namespace jfrw::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

enum class Injection : uint8_t {
  kJavaFlag,
  kToolFlag,  // javac and similar tools pass -J flags on to their JVM.
  kJavaEnvironment,
  kPreload,
};

std::string Variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// The file that a shell would run, past any links. Empty if there is none.
fs::path FindProgram(const std::string& name) {
  std::string path = name;
  for (const absl::string_view folder : absl::StrSplit(Variable("PATH"), ':')) {
    const std::string candidate =
        absl::StrCat(folder.empty() ? "." : folder, "/", name);
    if (!absl::StrContains(path, '/') && access(candidate.c_str(), X_OK) == 0)
      path = candidate;
  }
  std::error_code missing;
  return fs::canonical(path, missing);
}

std::string StartOf(const fs::path& program) {
  return internal::ReadFileStart(program, 1 << 20).value_or("");
}

// As in `nice java` or `sh -c 'exec java'`.
bool MentionsJava(const std::string& argument) {
  const std::vector<std::string> words = absl::StrSplit(argument, ' ');
  return std::ranges::any_of(
      words, [](const fs::path& word) { return word.filename() == "java"; });
}

Injection ChooseInjection(const std::vector<std::string>& command) {
  const fs::path program = FindProgram(command[0]);
  if (!IsJdkLauncher(program)) {
    if (StartOf(program).starts_with("#!")) {
      Say("profiling a script as native code; if it starts a JVM, add --java");
    } else if (std::any_of(command.begin() + 1, command.end(), MentionsJava)) {
      Say("profiling the command as native code; if it starts a JVM, add "
          "--java");
    }
    return Injection::kPreload;
  }
  const std::string java = StartOf(program.parent_path() / "java");
  if (java.empty()) return Injection::kJavaEnvironment;  // Such as jpackage's.
  return java == StartOf(program) ? Injection::kJavaFlag : Injection::kToolFlag;
}

// The libraries for the program that will load them. With --java that is not
// the command, so this takes the JVM that start scripts commonly find.
absl::StatusOr<Libraries> ChooseLibraries(const std::string& name,
                                          bool every_jvm) {
  fs::path program = FindProgram(name);
  const bool is_guess = every_jvm && !IsJdkLauncher(program);
  if (is_guess) {
    const std::string home = Variable("JAVA_HOME");
    program = home.empty() ? fs::path() : FindProgram(home + "/bin/java");
    if (program.empty()) program = FindProgram("java");
  }
  return LibrariesFor(
      PlatformOfProgram(program),
      absl::StrCat(internal::Quote(program.string()),
                   is_guess
                       ? " (set JAVA_HOME if the command starts another JVM)"
                       : ""));
}

// Ahead of the libraries that the user preloads, such as an allocator.
void Preload(const std::string& library) {
  setenv("LD_PRELOAD",
         absl::StrCat(library, " ", Variable("LD_PRELOAD")).c_str(), 1);
}

void AddLibrary(Injection injection, const std::string& library,
                const std::string& options, std::vector<std::string>& command) {
  const std::string flag = absl::StrCat("-agentpath:", library, "=", options);
  if (injection == Injection::kPreload) {
    Preload(library);
    setenv("JFRW_OPTIONS", options.c_str(), 1);
  } else if (injection == Injection::kJavaEnvironment) {
    // The JVM joins quoted pieces, and has no escapes.
    setenv("JAVA_TOOL_OPTIONS",
           absl::StrCat(Variable("JAVA_TOOL_OPTIONS"), " '",
                        absl::StrReplaceAll(flag, {{"'", "'\"'\"'"}}), "'")
               .c_str(),
           1);
  } else {
    command.insert(command.begin() + 1,
                   (injection == Injection::kToolFlag ? "-J" : "") + flag);
  }
}

// So that a command that changes its folder still writes where the user meant.
std::string AbsolutePattern(const std::string& pattern) {
  if (pattern.empty() || pattern.starts_with('/')) return pattern;
  return fs::path(LiteralPattern(fs::current_path().string())) / pattern;
}

// The absolute pattern of the files to write. Empty for none.
std::string FilePattern(const Output& output, const RecordFlags& flags,
                        bool every_jvm) {
  if (!output.pattern.empty()) return AbsolutePattern(output.pattern);
  if (!flags.options.repository.directory.empty() ||
      flags.options.perf_map_only) {
    return "";
  }
  if (every_jvm) return AbsolutePattern(session::kDefaultFile);
  // Our own pid tells this command's files from those of others in the folder.
  return AbsolutePattern(absl::StrReplaceAll(
      session::kDefaultFile, {{"%p", std::to_string(getpid())}}));
}

// An option's value cannot have a comma, which our working folder may.
std::string FileOption(std::string pattern) {
  if (pattern.empty()) return "";
  if (pattern.find_first_of(",\r\n") != std::string::npos) {
    pattern = fs::path(pattern).lexically_proximate(
        LiteralPattern(fs::current_path().string()));
  }
  return ",file=" + pattern;
}

// Returns the command's exit status. Processes that it leaves running get a
// moment to begin their recording, or to finish it if a signal has ended the
// command. A native one may never begin.
int AwaitCommand(Children& children, LaunchSocket& socket,
                 const NewFiles& files, Injection injection) {
  const auto wait = [&](int millis) {
    children.Wait(socket.descriptor(), millis);
    socket.Serve();
  };
  while (!children.exit_status()) wait(-1);
  const int status = children.exit_status().value_or(0);
  const bool is_brief = injection == Injection::kPreload && status <= 128;
  const auto deadline =
      std::chrono::steady_clock::now() + (is_brief ? 300ms : 2s);
  while (children.any_running() &&
         std::chrono::steady_clock::now() < deadline &&
         (status > 128 ||
          std::ranges::none_of(files.List(), session::IsBeingWritten))) {
    wait(50);
  }
  return status;
}

// Null if it fails, since a failed output must not stop a launch.
std::unique_ptr<TreeRecording> PlanTree(const std::string& pattern,
                                        const session::Options& options) {
  auto tree = TreeRecording::Create(pattern, options);
  if (tree.ok()) return *std::move(tree);
  Say(absl::StrCat(internal::Explain(tree.status()),
                   "; no recordings will be joined"));
  return nullptr;
}

constexpr char kNotPreloaded[] =
    "nothing was recorded; unless an error above says why, the program is "
    "static or set-user-ID, and cannot be preloaded";

absl::Status ReportTree(TreeRecording& tree, const Output& output,
                        bool any_running) {
  absl::Status result = tree.Join(any_running);
  if (!tree.HasOutput()) {
    if (result.ok() && !any_running) Say(kNotPreloaded);
    return result;
  }
  // What Join() has told the user to merge must stay.
  const bool is_whole = result.ok() && !tree.is_in_use();
  if (!is_whole && !output.flame.empty() && result.ok()) {
    result = output.Draw({tree.path()});
    if (result.ok())
      Say(absl::StrCat("wrote ", output.flame, ", without them"));
    return result;
  }
  result.Update(FinishOutputs({tree.path()}, is_whole ? output : Output{}));
  return result;
}

absl::Status Report(const NewFiles& files, const Output& output,
                    Injection injection, bool any_running) {
  std::vector<std::string> finished;
  const std::vector<std::string> paths = files.List();
  for (const std::string& path : paths) {
    if (session::IsBeingWritten(path)) {
      Say("a process that is still running is recording to " + path);
    } else {
      finished.push_back(path);
    }
  }
  if (paths.empty() && !any_running) {
    Say(injection == Injection::kPreload ? kNotPreloaded
                                         : "nothing was recorded");
  }
  if (!output.flame.empty() && any_running)
    Say("draw their recordings with jfrw flame");
  return FinishOutputs(finished, output);
}

}  // namespace

absl::StatusOr<int> RecordCommand(std::vector<std::string> command,
                                  const RecordFlags& flags, bool every_jvm) {
  if (command.empty())
    return absl::InvalidArgumentError("give a command after --");
  if (flags.output.file.find_first_of(",\r\n") != std::string::npos) {
    return absl::InvalidArgumentError(
        "with a command, the file's name cannot contain a comma or a line end");
  }
  JFRW_ASSIGN_OR_RETURN(
      const Output output,
      Output::Plan(flags.output, getpid(), /*shares_stdout=*/true));
  const Injection injection =
      every_jvm ? Injection::kJavaEnvironment : ChooseInjection(command);
  if (injection == Injection::kPreload && !flags.options.jfrsync.empty()) {
    return absl::InvalidArgumentError(
        "--jfrsync needs a JVM; if the command starts one, add --java");
  }
  if (injection == Injection::kPreload && flags.options.allocations) {
    return absl::InvalidArgumentError(
        "--alloc and --live need a JVM; if the command starts one, add --java, "
        "and for malloc use --nativemem");
  }
  if (injection == Injection::kPreload && flags.options.cpu_clock &&
      flags.options.wall) {
    return absl::InvalidArgumentError(
        "in a native program, wall goes with -e cpu and not with cpu-clock");
  }
  if (injection != Injection::kPreload && !flags.options.children) {
    return absl::InvalidArgumentError(
        "--children is for native programs, not JVMs");
  }
  std::string pattern = FilePattern(output, flags, every_jvm);
  const bool writes_files = !pattern.empty() && !internal::IsStream(pattern);
  const std::string& repository = flags.options.repository.directory;
  JFRW_ASSIGN_OR_RETURN(const Libraries libraries,
                        ChooseLibraries(command[0], every_jvm));
  JFRW_ASSIGN_OR_RETURN(
      const std::string library,
      injection == Injection::kPreload
          ? UnpackLibrary("libjfrw_preload", libraries.preload)
          : UnpackLibrary(control::kAgentLibrary, libraries.agent));
  if (flags.options.native_interval) {
    JFRW_ASSIGN_OR_RETURN(const std::string interposers,
                          UnpackLibrary("libjfrw_malloc", libraries.malloc));
    Preload(interposers);
  }
  std::string options = flags.text;
  std::unique_ptr<TreeRecording> tree;
  if (injection == Injection::kPreload && writes_files && repository.empty() &&
      (!output.flame.empty() || !session::HasPid(pattern))) {
    tree = PlanTree(pattern, flags.options);
  }
  if (tree != nullptr) {
    pattern = LiteralPattern(tree->path());
    absl::StrAppend(&options, ",", tree->tree().ToItem());
  }
  AddLibrary(injection, library, options + FileOption(pattern), command);

  const NewFiles files(writes_files && !tree ? pattern : "");
  const NewFiles repositories(AbsolutePattern(repository));
  Children children;
  LaunchSocket socket(flags.text, pattern);
  if (injection != Injection::kPreload && geteuid() == 0 && writes_files &&
      repository.empty()) {
    JFRW_RETURN_IF_ERROR(socket.Listen(library));
  }
  if (const absl::Status run = children.Run(std::move(command)); !run.ok()) {
    Say(run.message());
    return absl::IsNotFound(run) ? 127 : 126;
  }
  const int status = AwaitCommand(children, socket, files, injection);
  if (children.any_running()) {
    socket.ServeInBackground();
    if (!tree && flags.options.children) {
      Say("the command has left processes running; each is recorded until it "
          "ends");
    }
  } else {
    for (const std::string& folder : repositories.List()) {
      if (WasCutShort(folder).value_or(false))
        Say(absl::StrCat("the recording in ", folder, " was cut short"));
    }
  }
  if (!writes_files) return status;
  const absl::Status reported =
      tree ? ReportTree(*tree, output, children.any_running())
           : Report(files, output, injection, children.any_running());
  if (reported.ok()) return status;
  Say(reported.message());
  return status == 0 ? 1 : status;
}

}  // namespace jfrw::cli
