#include "tools/cli/record/flags.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "session/refusals.h"
#include "tools/cli/flame/command.h"

namespace jfrw::cli {
namespace {

using internal::Quote;
using session::Takes;

// All of asprof's. A letter is looked up as it is written, then in lower case.
constexpr std::pair<char, std::string_view> kLetters[] = {
    {'a', "ann"},         {'d', "timeout"}, {'e', "event"},    {'f', "file"},
    {'F', "features"},    {'g', "sig"},     {'i', "interval"}, {'I', "include"},
    {'j', "jstackdepth"}, {'l', "lib"},     {'L', "loglevel"}, {'n', "norm"},
    {'o', "output"},      {'s', "simple"},  {'t', "threads"},  {'v', "version"},
    {'x', "exclude"}};

// In lower case and without its dashes. Empty for an unknown letter.
std::string LongName(std::string_view flag) {
  if (absl::EqualsIgnoreCase(flag, "--duration")) return "timeout";
  if (flag.starts_with("--")) return absl::AsciiStrToLower(flag.substr(2));
  if (flag.size() != 2) return "";
  for (const char wanted : {flag[1], absl::ascii_tolower(flag[1])}) {
    for (const auto& [letter, name] : kLetters) {
      if (letter == wanted) return std::string(name);
    }
  }
  return "";
}

struct Flag {
  enum Owner : uint8_t { kCommand, kAgent, kPicture };

  std::string written;  // Without its value.
  std::string name;
  Owner owner = kAgent;
  Takes takes = Takes::kNothing;
  std::optional<std::string> value;
};

// An unknown long flag is left for the agent's parser, which suggests a name.
absl::StatusOr<Flag> Identify(const std::string& word) {
  const size_t equals = word.find('=');
  Flag flag{.written = word.substr(0, equals)};
  flag.name = LongName(flag.written);
  if (equals != std::string::npos) flag.value = word.substr(equals + 1);
  if (flag.name.empty())
    return absl::InvalidArgumentError("unknown flag " + Quote(word));
  const auto options = session::ListOptions();
  const auto option =
      std::ranges::find(options, flag.name, &session::OptionSyntax::name);
  const std::vector<HelpFlag> pictures = PictureFlags();
  if (flag.name == "file" || flag.name == "output") {
    flag.owner = Flag::kCommand;
    flag.takes = Takes::kValue;
  } else if (option != options.end()) {
    flag.takes = option->takes;
  } else if (const HelpFlag* picture = FindFlag(pictures, "--" + flag.name)) {
    flag.owner = Flag::kPicture;
    if (!picture->value.empty()) flag.takes = Takes::kValue;
  } else if (const auto advice =
                 session::AdviceFor(flag.name, session::Spelling::kFlag)) {
    return absl::InvalidArgumentError(
        absl::StrCat(flag.written, " is not supported; ", *advice));
  }
  return flag;
}

bool IsNumber(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, absl::ascii_isdigit);
}

enum class Reading : uint8_t { kOperand, kValue, kEither };

// What `word` is when it follows a flag whose value is optional.
Reading ReadingAfter(std::string_view name, const std::string& word) {
  if (name == "jfrsync") {
    if (IsNumber(word) || word.starts_with('-')) return Reading::kOperand;
    const std::string lower = absl::AsciiStrToLower(word);
    return lower == "default" || lower == "profile" || lower.starts_with('+') ||
                   lower.ends_with(".jfc")
               ? Reading::kValue
               : Reading::kEither;
  }
  const bool has_amount = name == "lock" || name == "wall" || name == "alloc" ||
                          name == "nativemem";
  if (!has_amount || !absl::ascii_isdigit(word[0])) return Reading::kOperand;
  return IsNumber(word) && word != "0" ? Reading::kEither : Reading::kValue;
}

// Leaves only the operands in `arguments`. In `--lock 4242`, the number is the
// pid unless something else says what to profile.
absl::StatusOr<std::vector<Flag>> TakeFlags(Arguments& arguments) {
  const std::vector<std::string> words = std::exchange(arguments.words(), {});
  std::vector<Flag> flags;
  std::vector<size_t> doubtful;  // Flags whose value may be the operand.
  bool ends_in_doubt = false;
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i].size() < 2 || words[i][0] != '-') {
      arguments.words().push_back(words[i]);
      continue;
    }
    JFRW_ASSIGN_OR_RETURN(Flag flag, Identify(words[i]));
    if (!flag.value && flag.takes != Takes::kNothing && i + 1 < words.size()) {
      const Reading next = flag.takes == Takes::kOptionalValue
                               ? ReadingAfter(flag.name, words[i + 1])
                               : Reading::kValue;
      if (next != Reading::kOperand) flag.value = words[++i];
      if (next == Reading::kEither) doubtful.push_back(flags.size());
      ends_in_doubt = next == Reading::kEither && i + 1 == words.size();
    }
    flags.push_back(std::move(flag));
  }
  if (doubtful.empty() || !arguments.words().empty() || arguments.tail())
    return flags;
  if (doubtful.size() > 1 && !ends_in_doubt) {
    return absl::InvalidArgumentError(
        "cannot tell the process id from the flags' values; put it last");
  }
  arguments.words().push_back(
      std::exchange(flags[doubtful.back()].value, std::nullopt).value_or(""));
  return flags;
}

absl::StatusOr<OutputFormat> ParseFormat(std::string_view text) {
  const std::string name =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  if (name == "jfr") return OutputFormat::kRecording;
  if (name == "flamegraph" || name == "html") return OutputFormat::kFlameGraph;
  if (name == "collapsed" || name == "folded") return OutputFormat::kCollapsed;
  // asprof also takes a list, such as "traces=10,flat=10".
  const auto advice = session::AdviceFor(
      name.substr(0, name.find_first_of("=,")), session::Spelling::kFlag);
  return absl::InvalidArgumentError(
      absl::StrCat("-o is flamegraph, collapsed or jfr, not ", Quote(text),
                   "; ", advice.value_or("-f names the file")));
}

absl::Status AddToOutput(const Flag& flag, OutputFlags& output) {
  const std::string value = flag.value.value_or("");
  if (flag.takes == Takes::kValue && value.empty())
    return absl::InvalidArgumentError(flag.written + " needs a value");
  if (flag.takes == Takes::kNothing && flag.value)
    return absl::InvalidArgumentError(flag.written + " takes no value");
  absl::Status twice =
      absl::InvalidArgumentError(flag.written + " is given twice; keep one");
  if (flag.owner == Flag::kPicture) {
    output.picture.push_back(
        absl::StrCat("--", flag.name, flag.value ? "=" : "", value));
  } else if (flag.name == "file") {
    if (!output.file.empty() && output.file != value) return twice;
    output.file = value;
  } else {
    JFRW_ASSIGN_OR_RETURN(const OutputFormat format, ParseFormat(value));
    if (output.format.value_or(format) != format) return twice;
    output.format = format;
  }
  return absl::OkStatus();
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

absl::Status AddOption(Flag flag, std::string& text) {
  if (flag.name == "jfrsync" && flag.value)
    flag.value = LocateConfiguration(*flag.value);
  std::vector<std::string> values = {flag.value.value_or("")};
  if (flag.name == "event")
    values = absl::StrSplit(flag.value.value_or(""), ',');
  // asprof's --log is the level, and ours is a file.
  if (flag.name == "log" && session::ParseOptions("loglevel=" + values[0]).ok())
    flag.name = "loglevel";
  for (const std::string& value : values) {
    const std::string item =
        absl::StrCat(flag.name, flag.value ? "=" : "", value);
    if (item.find_first_of(",\r\n") != std::string::npos) {
      return absl::InvalidArgumentError(
          Quote(item) + " cannot contain a comma or a line end");
    }
    absl::StrAppend(&text, ",", item);
  }
  return absl::OkStatus();
}

// As in async-profiler, the picture is of the one event that -e names, though
// -i adds CPU samples, and --live draws what is live in place of all that was
// allocated. Empty if the flags leave it open.
std::string ViewAskedFor(const std::vector<Flag>& flags,
                         const session::Options& options) {
  std::string events;
  for (const Flag& flag : flags) {
    if (flag.name == "event")
      absl::StrAppend(&events, events.empty() ? "" : ",",
                      flag.value.value_or(""));
  }
  absl::AsciiStrToLower(&events);
  absl::StripAsciiWhitespace(&events);
  const bool only_heap = !options.cpu && !options.wall && !options.locks;
  if (options.allocations && options.allocations->live &&
      (events == "alloc" || only_heap)) {
    return "live";
  }
  const bool is_view =
      events == "lock" || events == "alloc" || events == "nativemem";
  return is_view && options.cpu ? events : "";
}

}  // namespace

absl::StatusOr<RecordFlags> RecordFlags::Take(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const std::vector<Flag> given, TakeFlags(arguments));
  RecordFlags flags;
  for (const Flag& flag : given) {
    JFRW_RETURN_IF_ERROR(flag.owner == Flag::kAgent
                             ? AddOption(flag, flags.text)
                             : AddToOutput(flag, flags.output));
  }
  auto options = session::ParseOptions(flags.text);
  if (!options.ok())
    return absl::InvalidArgumentError(options.status().message());
  flags.options = *std::move(options);
  flags.output.default_view = ViewAskedFor(given, flags.options);
  return flags;
}

absl::StatusOr<OutputFlags> TakeOutputFlags(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const std::vector<Flag> given, TakeFlags(arguments));
  OutputFlags output;
  std::string dump = "dump";
  for (const Flag& flag : given) {
    if (flag.owner != Flag::kAgent) {
      JFRW_RETURN_IF_ERROR(AddToOutput(flag, output));
    } else if (flag.name == "last") {
      JFRW_RETURN_IF_ERROR(AddOption(flag, dump));
    } else if (flag.takes == Takes::kNothing) {
      return absl::InvalidArgumentError("unknown flag " + Quote(flag.written));
    } else {
      return absl::InvalidArgumentError(
          absl::StrCat(flag.written, " goes with start or record",
                       flag.name == "event" || flag.name == "live"
                           ? "; --view chooses what to draw"
                           : ""));
    }
  }
  const auto options = session::ParseOptions(dump);
  if (!options.ok())
    return absl::InvalidArgumentError(options.status().message());
  output.last = options->last;
  return output;
}

std::vector<HelpFlag> PictureFlags() {
  std::vector<HelpFlag> flags = FlagsInHelp(kFlame.help);
  // -f and -o take the place of the first two. asprof's --trace names a method.
  std::erase_if(flags, [](const HelpFlag& flag) {
    const std::string_view name = flag.names.back();
    return name == "--output" || name == "--collapsed" || name == "--trace";
  });
  return flags;
}

}  // namespace jfrw::cli
