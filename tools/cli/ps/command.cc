#include "tools/cli/ps/command.h"

#include <pwd.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/utf8.h"
#include "tools/cli/ps/jvms.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using internal::Quote;

// "jps" is async-profiler's word for whichever JVM there is.
std::vector<Jvm> Named(std::vector<Jvm> jvms, std::string_view name) {
  name = absl::StripAsciiWhitespace(name);
  if (absl::EqualsIgnoreCase(name, "jps")) return jvms;
  std::erase_if(jvms, [&](const Jvm& jvm) {
    return std::to_string(jvm.pid) != name &&
           std::ranges::none_of(jvm.names, [&](const std::string& each) {
             return absl::EqualsIgnoreCase(each, name);
           });
  });
  return jvms;
}

std::string UserName(uid_t uid) {
  const passwd* const user = getpwuid(uid);
  return user != nullptr ? user->pw_name : std::to_string(uid);
}

std::string Shortened(const std::string& text, size_t size) {
  if (text.size() <= size) return text;
  return absl::StrCat(format::CutUtf8(text, size - 3), "...");
}

// How much of a row is shown without --full.
size_t RowWidth(FILE* to) {
  constexpr size_t kLeast = 80;
  constexpr size_t kWithoutTerminal = 240;
  winsize window{};
  if (ioctl(fileno(to), TIOCGWINSZ, &window) != 0 || window.ws_col == 0)
    return kWithoutTerminal;
  return std::max<size_t>(window.ws_col, kLeast);
}

void PrintTable(FILE* to, const std::vector<Jvm>& jvms, bool full) {
  constexpr size_t kColumns = 6;
  constexpr size_t kMaxName = 64;
  using Row = std::array<std::string, kColumns>;
  std::vector<Row> rows = {
      {"PID", "USER", "CONTAINER", "RECORDING", "NAME", "COMMAND"}};
  for (const Jvm& jvm : jvms) {
    rows.push_back(
        {std::to_string(jvm.pid), Printable(UserName(jvm.uid)),
         jvm.container.empty() ? "-" : jvm.container,
         jvm.is_recorded ? "yes" : "no",
         jvm.names.empty() ? "-" : Shortened(Printable(jvm.names[0]), kMaxName),
         Printable(full ? jvm.command : jvm.program)});
  }
  std::array<size_t, kColumns> widths{};
  for (const Row& row : rows) {
    for (size_t i = 0; i < kColumns; ++i)
      widths[i] = std::max(widths[i], row[i].size());
  }
  const size_t width = full ? SIZE_MAX : RowWidth(to);
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i + 1 < kColumns; ++i)
      line.append(row[i]).append(widths[i] - row[i].size() + 2, ' ');
    line += row.back();
    std::fprintf(to, "%s\n", Shortened(line, width).c_str());
  }
}

absl::StatusOr<int> Ps(Arguments& arguments) {
  const bool full = arguments.TakeFlag({"-v", "--full"});
  JFRW_ASSIGN_OR_RETURN(const auto operands, arguments.Operands());
  std::vector<Jvm> jvms = ListJvms();
  if (!operands.empty()) {
    JFRW_ASSIGN_OR_RETURN(const std::string name,
                          arguments.OnlyOperand("one name"));
    jvms = Named(jvms, name);
    if (jvms.empty())
      return absl::NotFoundError("no JVM is named " + Quote(name));
  }
  PrintTable(stdout, jvms, full);
  return 0;
}

}  // namespace

absl::StatusOr<pid_t> FindJvmNamed(const std::string& name) {
  const std::vector<Jvm> all = ListJvms();
  const std::vector<Jvm> named = Named(all, name);
  if (named.size() == 1) return named[0].pid;
  if (!all.empty()) PrintTable(stderr, named.empty() ? all : named, false);
  if (!named.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        Quote(name), " matches these ", named.size(), " JVMs; give a pid"));
  }
  return absl::InvalidArgumentError(
      absl::StrCat(Quote(name), " is not a process id, ",
                   all.empty() ? "and no JVM is running"
                               : "or the name of one of these JVMs",
                   "; to run a command, use jfrw record -- COMMAND"));
}

constexpr Command kPs{"ps", "List the JVMs, and which are being recorded",
                      R"(Usage: jfrw ps [-v] [NAME]

Lists the JVMs on this machine and in its containers, without touching them.
What looks secret in a command is masked.

  -v, --full   Show whole command lines, uncut and with the JVM's own options

NAME is a main class, with or without its package, or a jar, with or without
.jar. It works in place of a pid in the other commands if one JVM has it.

Examples:
  jfrw ps
  jfrw ps -v shop.jar
)",
                      Ps};

}  // namespace jfrw::cli
