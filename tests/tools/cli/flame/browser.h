#ifndef JFRW_TESTS_TOOLS_CLI_FLAME_BROWSER_H_
#define JFRW_TESTS_TOOLS_CLI_FLAME_BROWSER_H_

#include <optional>
#include <string>
#include <string_view>

namespace jfrw::test {

// Chromium's path, if it is on the PATH or where Debian puts it.
std::optional<std::string> FindChromium();

// Opens the HTML `page` at a URL with `fragment`, runs a scenario of
// scenarios.js in it, and returns that scenario's report.
std::string RunScenario(std::string_view page, std::string_view scenario,
                        std::string_view fragment = "");

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_CLI_FLAME_BROWSER_H_
