#include "tests/support/jdks.h"

#include <unistd.h>

#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "tests/support/files.h"

namespace jfrw::test {

std::string JdkHome(int version) {
  return ReadFile(Runfile(absl::StrCat("../jdk", version, "/home")));
}

std::string JdkTool(int version, std::string_view tool) {
  std::string path = absl::StrCat(JdkHome(version), "/bin/", tool);
  if (access(path.c_str(), X_OK) != 0) {
    throw std::runtime_error("no such JDK tool: " + path);
  }
  return path;
}

std::string MavenJar(std::string_view artifact_id) {
  return Runfile(absl::StrCat("../jars/", artifact_id, ".jar"));
}

}  // namespace jfrw::test
