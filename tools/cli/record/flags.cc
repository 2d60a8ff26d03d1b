#include "tools/cli/record/flags.h"

#include <filesystem>
#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"

namespace jfrw::cli {
namespace {

std::string OptionName(std::string_view flag) {
  static const auto* const aliases =
      new std::map<std::string_view, std::string>{{"-d", "timeout"},
                                                  {"--duration", "timeout"},
                                                  {"-e", "event"},
                                                  {"-i", "interval"},
                                                  {"-j", "jstackdepth"}};
  const auto alias = aliases->find(flag);
  if (alias != aliases->end()) return alias->second;
  return flag.starts_with("--") ? absl::AsciiStrToLower(flag.substr(2)) : "";
}

bool MayHaveAmount(std::string_view name) {
  return name == "lock" || name == "wall" || name == "alloc" ||
         name == "nativemem";
}

// After one of those, a bare number is the pid.
bool IsAmount(const std::string& word) {
  return word == "0" ||
         (absl::ascii_isdigit(word[0]) &&
          word.find_first_not_of("0123456789") != std::string::npos);
}

// After --jfrsync too, a bare number is the pid.
bool IsConfiguration(const std::string& word) {
  return !word.starts_with('-') &&
         word.find_first_not_of("0123456789") != std::string::npos;
}

// A running JVM has a working folder of its own. The JDK's names come before a
// file's, and a name that is not here is left for the JVM to look up.
std::string LocateConfiguration(const std::string& name) {
  namespace fs = std::filesystem;
  std::error_code missing;
  const std::string lower = absl::AsciiStrToLower(name);
  if (lower == "default" || lower == "profile" ||
      !fs::is_regular_file(name, missing)) {
    return name;
  }
  const std::string path = fs::absolute(name, missing);
  return path.find_first_of(",\r\n") == std::string::npos ? path : name;
}

}  // namespace

absl::StatusOr<RecordFlags> RecordFlags::Take(Arguments& arguments) {
  RecordFlags flags{.text = "start"};
  JFRW_ASSIGN_OR_RETURN(const auto file, arguments.TakeValue({"-f", "--file"}));
  flags.file = file.value_or("");
  std::vector<std::string> rest;
  const std::vector<std::string>& words = arguments.words();
  for (size_t i = 0; i < words.size(); ++i) {
    const size_t equals = words[i].find('=');
    const std::string name =
        OptionName(std::string_view(words[i]).substr(0, equals));
    if (name.empty()) {
      rest.push_back(words[i]);
      continue;
    }
    std::string value =
        equals == std::string::npos ? "" : words[i].substr(equals);
    if (value.empty() && i + 1 < words.size() &&
        (session::NeedsValue(name) ||
         (MayHaveAmount(name) && IsAmount(words[i + 1])) ||
         (name == "jfrsync" && IsConfiguration(words[i + 1])))) {
      value = "=" + words[++i];
    }
    if (name == "jfrsync" && !value.empty())
      value = "=" + LocateConfiguration(value.substr(1));
    if (name == "event") {
      absl::StrReplaceAll({{",", ",event="}}, &value);
    } else if ((name + value).find_first_of(",\r\n") != std::string::npos) {
      return absl::InvalidArgumentError(
          internal::Quote(name + value) +
          " cannot contain a comma or a line end");
    }
    absl::StrAppend(&flags.text, ",", name, value);
  }
  arguments.words() = rest;
  auto options = session::ParseOptions(flags.text);
  if (!options.ok())
    return absl::InvalidArgumentError(options.status().message());
  flags.options = *std::move(options);
  return flags;
}

}  // namespace jfrw::cli
