// Finds the program in a JVM's command line.
#ifndef JFRW_TOOLS_CLI_PS_JAVA_COMMAND_H_
#define JFRW_TOOLS_CLI_PS_JAVA_COMMAND_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"

namespace jfrw::cli {

// From the arguments of the `java` launcher, the main class, jar, module or
// source file, and then the program's own arguments. Empty if there is none.
// `read_file` gives the text of an @argfile.
std::vector<std::string> MainAndArguments(
    const std::vector<std::string>& arguments,
    absl::FunctionRef<std::string(const std::string& path)> read_file);

// What a user may call the program whose main is `main`, the usual name first:
// "Main" and "com.shop.Main", or "shop.jar", "shop" and "lib/shop.jar".
std::vector<std::string> NamesOfMain(const std::string& main);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PS_JAVA_COMMAND_H_
