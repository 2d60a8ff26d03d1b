#ifndef JFRW_TOOLS_CLI_DIFF_FRAME_NAMES_H_
#define JFRW_TOOLS_CLI_DIFF_FRAME_NAMES_H_

#include <string>
#include <string_view>

namespace jfrw::cli::diff {

// A frame's full name without the numbers and hashes that a compiler or a proxy
// generator picks anew for each build or run.
std::string ComparableName(std::string name);

// Whether a Java method is generated only to forward a call, as those of a
// lambda's class, a method handle and a reflective accessor are. Which of them
// a stack has depends on the JDK, the writer and how warm the call is.
bool IsForwarder(std::string_view name);

}  // namespace jfrw::cli::diff

#endif  // JFRW_TOOLS_CLI_DIFF_FRAME_NAMES_H_
