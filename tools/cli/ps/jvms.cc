#include "tools/cli/ps/jvms.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/descriptor.h"
#include "samplers/jvm/secrets.h"
#include "tools/cli/ps/java_command.h"
#include "tools/cli/record/target.h"

namespace jfrw::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// Empty if the process has ended.
std::string ReadAll(const std::string& path) {
  const internal::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  char block[4096];
  for (ssize_t size = 0; (size = read(file.get(), block, sizeof block)) > 0;)
    text.append(block, size);
  return text;
}

// The names in a folder that are numbers.
std::vector<pid_t> ListIds(const std::string& folder) {
  std::vector<pid_t> ids;
  std::error_code ended;
  for (fs::directory_iterator entry(folder, ended);
       !ended && entry != fs::directory_iterator(); entry.increment(ended)) {
    if (pid_t id = 0; absl::SimpleAtoi(entry->path().filename().string(), &id))
      ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

// Every user may read the names of threads.
bool HasThread(const std::string& proc, std::string_view name) {
  return std::ranges::any_of(ListIds(proc + "/task"), [&](pid_t thread) {
    const std::string line =
        ReadAll(absl::StrCat(proc, "/task/", thread, "/comm"));
    return absl::StripSuffix(line, "\n") == name;
  });
}

bool IsNamedJava(const std::string& proc) {
  return absl::StripSuffix(ReadAll(proc + "/comm"), "\n") == "java";
}

bool IsJvm(Target& target) {
  // This spares most processes the reading of their maps.
  if (target.StatusWords("Threads:") == Words{"1"}) return false;
  const absl::Status libraries = target.ReadLibraries();
  // Only its own user may read a process's maps.
  if (absl::IsPermissionDenied(libraries)) {
    const std::string proc = PathOf(target.proc);
    return IsNamedJava(proc) || HasThread(proc, "VM Thread");
  }
  return !absl::IsUnavailable(libraries);  // OpenJ9 is a JVM too.
}

// Docker, containerd, CRI-O and Podman put the id in the name of the cgroup.
std::string ContainerId(const std::string& proc) {
  constexpr size_t kIdSize = 64;
  constexpr size_t kShown = 12;
  const std::string groups = ReadAll(proc + "/cgroup");
  std::string id;
  for (const std::string_view word :
       absl::StrSplit(groups, absl::ByAnyChar("/-.:\n"))) {
    if (word.size() == kIdSize &&
        word.find_first_not_of("0123456789abcdef") == std::string_view::npos)
      id = word.substr(0, kShown);
  }
  return id;
}

std::string ContainerOf(const Target& target) {
  std::string id = ContainerId(PathOf(target.proc));
  if (!id.empty() && id != ContainerId("/proc/self")) return id;
  return target.StatusWords("NSpid:").size() > 1 ? "yes" : "";
}

std::string Masked(Words words) {
  for (std::string& word : words) word = jvm::MaskValue("", word);
  return jvm::MaskCommandLine(absl::StrJoin(words, " "));
}

void ReadCommand(const Target& target, Jvm& jvm) {
  const std::string proc = PathOf(target.proc);
  const std::string line = ReadAll(proc + "/cmdline");
  Words words =
      absl::StrSplit(absl::StripSuffix(line, std::string(1, '\0')), '\0');
  jvm.command = Masked(words);
  const std::string launcher = fs::path(words[0]).filename();
  if (launcher == "java" || IsNamedJava(proc)) {
    words = MainAndArguments(
        {words.begin() + 1, words.end()},
        [&](const std::string& path) { return target.ReadFile(path); });
    if (!words.empty()) jvm.names = NamesOfMain(Masked({words[0]}));
  } else {
    // A tool such as javac, or a program that embeds the JVM.
    jvm.names = {Masked({launcher})};
  }
  std::erase(jvm.names, "");
  jvm.program = words.empty() ? jvm.command : Masked(words);
}

std::optional<Jvm> Inspect(pid_t pid) {
  Target target;
  target.pid = pid;
  target.proc = internal::Descriptor(open(absl::StrCat("/proc/", pid).c_str(),
                                          O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!target.proc.valid() || !IsJvm(target) || !target.ReadOwner())
    return std::nullopt;
  // Every recorder has this thread while it runs.
  Jvm jvm{.pid = pid,
          .uid = target.uid,
          .container = ContainerOf(target),
          .is_recorded = HasThread(PathOf(target.proc), "jfrw-writer")};
  ReadCommand(target, jvm);
  if (target.HasExited()) return std::nullopt;
  return jvm;
}

}  // namespace

std::vector<Jvm> ListJvms() {
  std::vector<Jvm> jvms;
  for (const pid_t pid : ListIds("/proc")) {
    if (std::optional<Jvm> jvm = Inspect(pid)) jvms.push_back(*std::move(jvm));
  }
  return jvms;
}

}  // namespace jfrw::cli
