#include "tools/cli/completion/completion.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "profile/views.h"
#include "session/options.h"
#include "tools/cli/help_flags.h"
#include "tools/cli/ps/command.h"
#include "tools/cli/ps/jvms.h"
#include "tools/cli/record/commands.h"
#include "tools/cli/record/flags.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using Text = std::string_view;

// Collects the candidates that start with what has been typed.
class Answer {
 public:
  explicit Answer(Text typed) : typed_(typed) {}

  Text typed() const { return typed_; }
  void AlsoOffer(Text kind) { kind_ = kind; }

  // A JVM's name is another user's text, and the shell will run the line. So a
  // word that would need quotes is left out.
  void Add(Text word, Text description = "") {
    constexpr size_t kMaxDescription = 100;
    const auto is_plain = [](char c) {
      return absl::ascii_isalnum(c) || absl::StrContains("._,+-", c);
    };
    if (!word.empty() && word.starts_with(typed_) &&
        std::ranges::all_of(word, is_plain)) {
      words_.emplace(word, Printable(description.substr(0, kMaxDescription)));
    }
  }

  std::string ToText() const {
    std::string text = kind_ + "\n";
    for (const auto& [word, description] : words_)
      absl::StrAppend(&text, word, "\t", description, "\n");
    return text;
  }

 private:
  const Text typed_;
  std::string kind_ = "words";
  std::map<std::string, std::string> words_;
};

struct Flag {
  std::string name;
  HelpFlag help;
};

// An option's own row knows its values better than the help does.
void AddOptions(std::vector<Flag>& flags) {
  using session::Takes;
  for (const session::OptionSyntax& option : session::ListOptions()) {
    const std::string name = absl::StrCat("--", option.name);
    bool is_in_help = false;
    for (Flag& flag : flags) {
      if (flag.help.names.empty() || flag.help.names.back() != name) continue;
      is_in_help = true;
      if (!option.values.empty()) flag.help.value = option.values;
    }
    if (is_in_help) continue;
    const Text value = option.values.empty() ? "VALUE" : option.values;
    flags.push_back({name,
                     {.value = option.takes == Takes::kNothing ? "" : value,
                      .is_optional = option.takes == Takes::kOptionalValue}});
  }
}

std::vector<Flag> FlagsOf(const Command& command) {
  const bool records = &command == &kRecord || &command == &kStart;
  const bool draws =
      &command == &kRecord || &command == &kStop || &command == &kDump;
  std::vector<Flag> flags = {{"--help", {.description = "Show the help"}}};
  const auto add = [&](const std::vector<HelpFlag>& table) {
    for (const HelpFlag& flag : table) {
      for (const Text name : flag.names)
        flags.push_back({std::string(name), flag});
    }
  };
  add(FlagsInHelp(records ? kRecord.help : command.help));
  if (records) AddOptions(flags);
  if (draws) add(PictureFlags());
  return flags;
}

// Letter case matters only where it tells two flags apart, as -i and -I.
const Flag* Find(const std::vector<Flag>& flags, Text name) {
  const Flag* found = nullptr;
  for (const Flag& flag : flags) {
    if (flag.name == name) return &flag;
    if (absl::EqualsIgnoreCase(flag.name, name)) found = &flag;
  }
  return found;
}

// Names are offered once a letter is typed, so that each JVM is listed once.
void OfferJvms(Answer& answer, bool by_name) {
  for (const Jvm& jvm : ListJvms()) {
    const std::string pid = std::to_string(jvm.pid);
    answer.Add(pid, jvm.program);
    if (by_name && !answer.typed().empty() && !jvm.names.empty() &&
        absl::ascii_isalpha(jvm.names[0][0])) {
      answer.Add(jvm.names[0], "process " + pid);
    }
  }
}

void OfferValues(const HelpFlag& flag, Answer& answer) {
  // Events may be listed with commas.
  const bool is_list = !flag.names.empty() && flag.names.back() == "--event";
  const Text earlier =
      is_list ? answer.typed().substr(0, answer.typed().rfind(',') + 1) : "";
  for (const Text value : absl::StrSplit(flag.value, '|', absl::SkipEmpty())) {
    if (value == "FILE" || value == "OUT" || value == "TEXT") {
      answer.AlsoOffer("files");
    } else if (value == "DIR") {
      answer.AlsoOffer("folders");
    } else if (value == "PID") {
      OfferJvms(answer, /*by_name=*/false);
    } else if (value == "VIEW") {
      for (const profile::ViewSpec& view : profile::ViewSpecs())
        answer.Add(view.name, view.title);
    } else if (absl::ascii_islower(value[0])) {
      answer.Add(absl::StrCat(earlier, value));
    }
  }
}

void OfferOperands(const Command& command, Answer& answer) {
  const Text usage = command.help.substr(0, command.help.find('\n'));
  if (&command == &kPs || usage.ends_with("PID|NAME")) {
    OfferJvms(answer, /*by_name=*/true);
  } else {
    answer.AlsoOffer("files");
  }
}

void OfferFor(const Command& command, std::span<const std::string> before,
              Answer& answer) {
  const std::vector<Flag> flags = FlagsOf(command);
  const bool is_joined = before.size() > 1 && before.back() == "=";
  const Flag* const last =
      Find(flags, before[before.size() - (is_joined ? 2 : 1)]);
  const bool may_be_value = last != nullptr && !last->help.value.empty();
  if (may_be_value) OfferValues(last->help, answer);
  if (is_joined || (may_be_value && !last->help.is_optional)) return;
  if (!answer.typed().starts_with('-')) return OfferOperands(command, answer);
  answer.AlsoOffer("words");
  for (const Flag& flag : flags) {
    const Text text = flag.help.description;
    answer.Add(flag.name,
               absl::StripSuffix(text.substr(0, text.find(". ")), "."));
  }
}

}  // namespace

std::string Complete(std::span<const Command* const> commands,
                     const std::vector<std::string>& words) {
  Answer answer(words.empty() ? Text() : words.back());
  if (words.size() <= 1 || (words.size() == 2 && words[0] == "help")) {
    for (const Command* command : commands)
      answer.Add(command->name, command->summary);
    if (answer.typed().starts_with('-')) {
      answer.Add("--help", "List the commands");
      answer.Add("--version", "Show the version");
    }
    return answer.ToText();
  }
  const Command* command = words[0].starts_with('-') ? &kRecord : nullptr;
  for (const Command* each : commands) {
    if (absl::EqualsIgnoreCase(each->name, words[0])) command = each;
  }
  const auto before = std::span(words).first(words.size() - 1);
  const auto dashes = std::ranges::find(before, "--");
  if (command == &kRecord && dashes != before.end()) {
    answer.AlsoOffer(absl::StrCat("command ", dashes - before.begin() + 1));
  } else if (command != nullptr) {
    OfferFor(*command, before, answer);
  }
  return answer.ToText();
}

}  // namespace jfrw::cli
