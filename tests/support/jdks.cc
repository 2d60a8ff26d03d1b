#include "tests/support/jdks.h"

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/files.h"

namespace jfrw::test {
namespace {

// From a line such as JAVA_VERSION="26.0.1", or "1.8.0_472".
int VersionOf(const std::string& home) {
  constexpr std::string_view kKey = "JAVA_VERSION=\"";
  const std::string release = ReadFile(home + "/release");
  const size_t line = release.find(kKey);
  if (line == std::string::npos)
    throw std::runtime_error(home + "/release has no JAVA_VERSION");
  const int version = std::stoi(release.substr(line + kKey.size()));
  return version == 1 ? 8 : version;
}

std::map<int, std::string> FurtherHomes() {
  const char* const list = std::getenv("JFRW_TEST_JDKS");
  std::map<int, std::string> homes;
  for (const std::string_view part :
       absl::StrSplit(list == nullptr ? "" : list, ':', absl::SkipEmpty())) {
    const std::string home(part);
    homes[VersionOf(home)] = home;
  }
  return homes;
}

}  // namespace

std::vector<int> FurtherJdks() {
  std::vector<int> versions;
  for (const auto& [version, home] : FurtherHomes())
    versions.push_back(version);
  return versions;
}

std::string JdkHome(int version) {
  if (const auto homes = FurtherHomes(); homes.contains(version))
    return homes.at(version);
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
