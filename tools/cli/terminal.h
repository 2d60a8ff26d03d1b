#ifndef JFRW_TOOLS_CLI_TERMINAL_H_
#define JFRW_TOOLS_CLI_TERMINAL_H_

#include <string>
#include <string_view>

namespace jfrw::cli {

// `text` as valid UTF-8 with control characters escaped, so that what a file or
// another process gave us cannot control the terminal or break a line.
std::string Printable(std::string_view text);

// Writes "jfrw: MESSAGE" to stderr, printable, in place of any progress line.
void Say(std::string_view message);

// Shows a line on stderr until the next call, if that is a terminal.
void ShowProgress(std::string_view line);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_TERMINAL_H_
