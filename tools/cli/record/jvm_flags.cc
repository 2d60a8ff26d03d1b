#include "tools/cli/record/jvm_flags.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace jfrw::cli {
namespace {

using Words = std::vector<std::string>;

// Enough to find a flag that has no value: quotes only separate words.
Words SplitWords(std::string_view text) {
  Words words;
  for (const std::string_view line :
       absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    for (const std::string_view word :
         absl::StrSplit(line, absl::ByAnyChar(" \t\f\"'"), absl::SkipEmpty())) {
      if (word.starts_with('#')) break;
      words.emplace_back(word);
    }
  }
  return words;
}

Words ReadList(const Target& target, const char* name) {
  return absl::StrSplit(
      internal::ReadFileStart(absl::StrCat(PathOf(target.proc), "/", name),
                              4 << 20)
          .value_or(""),
      '\0', absl::SkipEmpty());
}

// Puts a file's words in place of each word that names it after `prefix`.
Words ExpandFiles(const Target& target, const Words& words,
                  std::string_view prefix) {
  constexpr int kMaxFiles = 64;
  int files = 0;
  Words expanded;
  for (const std::string& word : words) {
    if (!word.starts_with(prefix) || ++files > kMaxFiles) {
      expanded.push_back(word);
      continue;
    }
    const Words inner = SplitWords(target.ReadFile(word.substr(prefix.size())));
    expanded.insert(expanded.end(), inner.begin(), inner.end());
  }
  return expanded;
}

// Drops the main class, jar or source file, and the program's own arguments.
void KeepJvmOptions(Words& words) {
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view before = i == 0 ? "" : words[i - 1].c_str();
    const bool may_be_value =
        before == "-cp" || before == "-classpath" || before == "-p" ||
        (before.starts_with("--") && !absl::StrContains(before, '='));
    if (!words[i].starts_with('-') && !may_be_value) words.resize(i);
  }
}

// In the order in which the JVM reads them, so that the last one counts.
Words JvmOptions(const Target& target) {
  const Words environment = ReadList(target, "environ");
  Words options;
  const auto append = [&](const Words& words) {
    options.insert(options.end(), words.begin(), words.end());
  };
  const auto variable = [&](std::string_view prefix) {
    for (std::string_view entry : environment) {
      if (absl::ConsumePrefix(&entry, prefix)) return SplitWords(entry);
    }
    return Words();
  };
  append(variable("JAVA_TOOL_OPTIONS="));
  Words arguments = ReadList(target, "cmdline");
  if (target.is_launcher && !arguments.empty()) {
    append(ExpandFiles(target, variable("JDK_JAVA_OPTIONS="), "@"));
    arguments.erase(arguments.begin());
    arguments = ExpandFiles(target, arguments, "@");
    KeepJvmOptions(arguments);
  }
  append(arguments);
  append(variable("_JAVA_OPTIONS="));
  return ExpandFiles(target, ExpandFiles(target, options, "-XX:VMOptionsFile="),
                     "-XX:Flags=");
}

// Matches the end of a word, so that -J-XX:+Name and a flags file's +Name
// count.
bool IsOn(const Target& target, const std::string& name,
          std::string_view alias = "") {
  bool on = false;
  for (const std::string& word : JvmOptions(target)) {
    if (word.ends_with("+" + name) || word == alias) on = true;
    if (word.ends_with("-" + name)) on = false;
  }
  return on;
}

// From the JVM's performance counters (hsperfdata). It has none with
// -XX:-UsePerfData.
std::optional<bool> SupportsAttach(const Target& target) {
  // The value follows the name and its NUL. Its first digit is the answer.
  constexpr std::string_view kCounter = "sun.rt.jvmCapabilities";
  for (const MappedFile& file :
       target.MappedFiles().value_or(std::vector<MappedFile>())) {
    if (!absl::StrContains(file.path, "/hsperfdata_") || file.deleted ||
        file.name() != std::to_string(target.inner_pid)) {
      continue;
    }
    const std::string counters = target.ReadFile(file.path);
    const size_t name = counters.find(kCounter);
    if (name == std::string::npos) continue;
    const size_t value = name + kCounter.size() + 1;
    if (value < counters.size() && counters[value] != '\0')
      return counters[value] == '1';
  }
  return std::nullopt;
}

}  // namespace

bool HasAttachDisabled(const Target& target) {
  const std::optional<bool> supported = SupportsAttach(target);
  return supported ? !*supported : IsOn(target, "DisableAttachMechanism");
}

bool HasReducedSignalUsage(const Target& target) {
  return IsOn(target, "ReduceSignalUsage", "-Xrs");
}

}  // namespace jfrw::cli
