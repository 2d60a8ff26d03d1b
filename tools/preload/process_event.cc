#include "tools/preload/process_event.h"

#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "jfr_format/utf8.h"
#include "samplers/jvm/secrets.h"

namespace jfrw::preload {
namespace {

constexpr size_t kMaxReadBytes = size_t{32} << 10;
constexpr size_t kMaxCommandBytes = 4096;
constexpr size_t kMaxProgramBytes = 64;

// As `ps` shows them now, so without what the program has since erased. Never
// empty.
std::vector<std::string> MaskedArguments() {
  const std::string text =
      internal::ReadFileStart("/proc/self/cmdline", kMaxReadBytes).value_or("");
  std::vector<std::string> arguments =
      absl::StrSplit(text, '\0', absl::SkipEmpty());
  // Part of an argument may lack what shows it to be secret.
  if (text.size() == kMaxReadBytes && !arguments.empty())
    arguments.back() = "...";
  if (arguments.empty()) arguments.emplace_back(program_invocation_name);
  for (std::string& argument : arguments)
    argument = jvm::MaskValue("", argument);
  return arguments;
}

// The file's name. A title such as "postgres: alice [local]" gives its first
// word.
std::string_view ProgramOf(std::string_view first) {
  first = first.substr(0, first.find(": "));
  return format::CutUtf8(first.substr(first.rfind('/') + 1), kMaxProgramBytes);
}

}  // namespace

absl::Status WriteProcessEvent(Recorder& recorder) {
  using Text = std::string_view;
  JFRW_ASSIGN_OR_RETURN(
      const auto event,
      (recorder.Declare<int64_t, int64_t, Text, Text>(
          {.name = "jfrw.Process",
           .label = "Recorded Process",
           .category = {"Flight Recorder"},
           .thread = false},
          {"pid", "Process Id"}, {"parentPid", "Parent Process Id"},
          {"program", "Program"}, {"command", "Command"})));
  const std::vector<std::string> arguments = MaskedArguments();
  std::string command = jvm::MaskCommandLine(absl::StrJoin(arguments, " "));
  if (command.size() > kMaxCommandBytes)
    command = std::string(format::CutUtf8(command, kMaxCommandBytes)) + "...";
  return event.CommitToEveryChunk(getpid(), getppid(), ProgramOf(arguments[0]),
                                  command);
}

}  // namespace jfrw::preload
