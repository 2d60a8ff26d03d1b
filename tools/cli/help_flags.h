// A command's help is the table of its flags. This reads it.
#ifndef JFRW_TOOLS_CLI_HELP_FLAGS_H_
#define JFRW_TOOLS_CLI_HELP_FLAGS_H_

#include <string>
#include <string_view>
#include <vector>

namespace jfrw::cli {

// Its views are into the help that it was read from.
struct HelpFlag {
  std::vector<std::string_view> names;  // As in {"-o", "--output"}.
  std::string_view value;    // "FILE" or "a|b". Empty if it takes none.
  bool is_optional = false;  // The value was in brackets.
  std::string description;   // As one line.
};

// Reads the lines that start with two spaces and a dash, such as
//
//   -o, --output OUT   The description, after two spaces or more
//   --from T, --to T   Two flags
//   --lock [T]         An optional value
std::vector<HelpFlag> FlagsInHelp(std::string_view help);

// The one that has this name in exactly this letter case, or null.
const HelpFlag* FindFlag(const std::vector<HelpFlag>& flags,
                         std::string_view name);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_HELP_FLAGS_H_
