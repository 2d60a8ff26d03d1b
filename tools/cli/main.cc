#include <algorithm>
#include <csignal>
#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "base/version.h"
#include "session/refusals.h"
#include "tools/cli/arguments.h"
#include "tools/cli/completion/completion.h"
#include "tools/cli/cut/command.h"
#include "tools/cli/diff/command.h"
#include "tools/cli/exit_status.h"
#include "tools/cli/export/command.h"
#include "tools/cli/flame/command.h"
#include "tools/cli/merge/command.h"
#include "tools/cli/ps/command.h"
#include "tools/cli/push/command.h"
#include "tools/cli/push/companion/exec.h"
#include "tools/cli/record/commands.h"
#include "tools/cli/repair/repair.h"
#include "tools/cli/report/report.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

constexpr const Command* kCommands[] = {
    &kPs,    &kRecord, &kStart,  &kStop, &kDump,  &kStatus,        &kReport,
    &kFlame, &kDiff,   &kRepair, &kCut,  &kMerge, &kExportCommand, &kPush,
};

void PrintOverview(FILE* to) {
  std::fputs("Usage: jfrw COMMAND [FLAGS]\n\nCommands:\n", to);
  for (const Command* command : kCommands)
    absl::FPrintF(to, "  %-8s %s\n", command->name, command->summary);
  std::fputs(R"(
Examples:
  jfrw record -d 30 -f app.html PID
  jfrw record -d 30 -f app.jfr PID
  jfrw report app.jfr
  jfrw flame app.jfr -o app.html

`jfrw COMMAND --help` has each command's flags, and `jfrw --version` the version.
The exit status is 0 for success, 1 for a failure, 2 for a mistake in usage and 3
for a damaged file.
)",
             to);
}

std::string ExplainUnknown(const std::string& command) {
  auto advice = session::AdviceFor(command, session::Spelling::kFlag);
  if (int pid = 0; absl::SimpleAtoi(command, &pid))
    advice = absl::StrCat("to profile that process, use jfrw record ", pid);
  return absl::StrCat("unknown command ", internal::Quote(command), "; ",
                      advice.value_or("see jfrw --help"));
}

int Main(std::vector<std::string> words) {
  if (words.empty()) {
    PrintOverview(stderr);
    return kUsage;
  }
  if (words[0] == "--complete") {
    absl::PrintF("%s", Complete(kCommands, {words.begin() + 1, words.end()}));
    return kSuccess;
  }
  if (absl::EqualsIgnoreCase(words[0], "--version") ||
      absl::EqualsIgnoreCase(words[0], "-v") ||
      absl::EqualsIgnoreCase(words[0], "version")) {
    absl::PrintF("jfrw %s\n", internal::kVersion);
    return kSuccess;
  }
  if (words[0] == "help" || words[0] == "--help" || words[0] == "-h") {
    if (words.size() == 1) {
      PrintOverview(stdout);
      return kSuccess;
    }
    words = {words[1], "--help"};
  }
  // As with asprof, flags without a command ask for a recording.
  if (words[0].starts_with('-')) words.emplace(words.begin(), kRecord.name);
  const auto* const found =
      std::ranges::find_if(kCommands, [&](const Command* each) {
        return absl::EqualsIgnoreCase(each->name, words[0]);
      });
  if (found == std::end(kCommands)) {
    Say(ExplainUnknown(words[0]));
    return kUsage;
  }
  const Command& command = **found;
  Arguments arguments({words.begin() + 1, words.end()});
  if (arguments.TakeFlag({"--help", "-h"})) {
    absl::PrintF("%s", command.help);
    return kSuccess;
  }
  return ReportOutcome(internal::NoThrow([&]() -> absl::StatusOr<int> {
    if (&command == &kPush) JFRW_RETURN_IF_ERROR(ExecPushIfStatic(words));
    return command.run(arguments);
  }));
}

}  // namespace
}  // namespace jfrw::cli

int main(int argc, char** argv) {
  return jfrw::cli::Main({argv + 1, argv + argc});
}
