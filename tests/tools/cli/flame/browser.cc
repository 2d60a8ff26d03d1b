#include "tests/tools/cli/flame/browser.h"

#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace jfrw::test {

std::optional<std::string> FindChromium() {
  const char* const path = std::getenv("PATH");
  const std::string folders = absl::StrCat(path ? path : "", ":/usr/bin");
  for (const std::string_view folder : absl::StrSplit(folders, ':')) {
    std::string file = absl::StrCat(folder, "/chromium");
    if (access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

std::string RunScenario(std::string_view page, std::string_view scenario,
                        std::string_view fragment) {
  const TempDir dir;
  WriteFile(
      dir.Path("a.html"),
      absl::StrCat(page, "<script data-scenario=", scenario, ">",
                   ReadFile(Runfile("tests/tools/cli/flame/scenarios.js")),
                   "</script>"));
  std::vector<std::string> command = {
      FindChromium().value_or("chromium"), "--headless", "--disable-gpu",
      "--disable-dev-shm-usage", "--disable-background-networking",
      "--disable-component-update", "--disable-sync", "--no-first-run",
      "--window-size=1400,900", "--user-data-dir=" + dir.Path("profile"),
      // Its own sandbox can start neither as root nor inside Bazel's.
      "--no-sandbox", "--dump-dom",
      absl::StrCat("file://", dir.Path("a.html"), "#", fragment)};
  const ProcessResult browser =
      Run(command, {.env = {"HOME=" + dir.Path(), "TMPDIR=/tmp"}});
  constexpr std::string_view kStart = "<body>";
  const size_t start = browser.out.find(kStart);
  const size_t end = browser.out.rfind("</body>");
  if (start == std::string::npos || end == std::string::npos)
    throw std::runtime_error("Chromium gave no report: " + browser.err);
  return browser.out.substr(start + kStart.size(), end - start - kStart.size());
}

}  // namespace jfrw::test
