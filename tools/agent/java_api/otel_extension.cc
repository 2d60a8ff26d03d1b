#include "tools/agent/java_api/otel_extension.h"

#include <dirent.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace jfrw::agent {
namespace {

bool IsOurJar(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with("jfrw-otel") && name.ends_with(".jar");
}

bool HoldsOurJar(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()),
                                                   closedir);
  if (folder == nullptr) return false;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is our own.
  while (const dirent* const entry = readdir(folder.get())) {
    if (IsOurJar(entry->d_name)) return true;
  }
  return false;
}

}  // namespace

bool IsOtelExtensionNamed(const jvm::Vm& vm) {
  std::string paths = vm.Property("otel.javaagent.extensions");
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the program has not started yet.
  const char* const variable = std::getenv("OTEL_JAVAAGENT_EXTENSIONS");
  if (paths.empty() && variable != nullptr) paths = variable;
  for (const std::string_view each : absl::StrSplit(paths, ',')) {
    const std::string path(absl::StripAsciiWhitespace(each));
    if (IsOurJar(path) || HoldsOurJar(path)) return true;
  }
  return false;
}

}  // namespace jfrw::agent
