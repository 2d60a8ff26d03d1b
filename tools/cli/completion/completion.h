// Answers `jfrw --complete`, which the shells' scripts run. The flags come from
// each command's help and from the table of options, so the scripts name none.
#ifndef JFRW_TOOLS_CLI_COMPLETION_COMPLETION_H_
#define JFRW_TOOLS_CLI_COMPLETION_COMPLETION_H_

#include <span>
#include <string>
#include <vector>

#include "tools/cli/arguments.h"

namespace jfrw::cli {

// `words` follow "jfrw", and the last one, which may be empty, is being typed.
// After "--flag=", that one is only the value, and a word "=" comes before it.
//
// The answer's first line is "files" or "folders" if the shell is to offer
// those too, "command N" if a command to run starts at words[N], or else
// "words". Each other line is a candidate, a tab and a description. No
// candidate needs quotes.
std::string Complete(std::span<const Command* const> commands,
                     const std::vector<std::string>& words);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_COMPLETION_COMPLETION_H_
