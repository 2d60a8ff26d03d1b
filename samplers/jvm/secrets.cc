#include "samplers/jvm/secrets.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace jfrw::jvm {
namespace {

using Text = std::string_view;

constexpr Text kMask = "***";

// A name that contains one of these is secret.
constexpr Text kSecretParts[] = {"password", "passwd",     "passphrase",
                                 "secret",   "credential", "authorization"};
// A name that ends in one of these is secret, so that "tokenizer" and
// "keyStore" are not.
constexpr Text kSecretEndings[] = {
    "token", "tokens", "key",    "keys", "keyid", "pass",      "pwd", "pw",
    "auth",  "creds",  "cookie", "dsn",  "sig",   "signature", "salt"};
// How JSON web tokens and the keys of some large services start.
constexpr Text kTokenStarts[] = {"eyJ",   "AKIA",        "ASIA",   "ghp_",
                                 "gho_",  "github_pat_", "glpat-", "xoxb-",
                                 "xoxp-", "sk_live_",    "AIza"};
constexpr size_t kLeastTokenSize = 20;

bool IsNameCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-';
}

bool IsSecretName(Text name) {
  std::string letters;
  for (const char c : name) {
    if (absl::ascii_isalpha(c)) letters += absl::ascii_tolower(c);
  }
  return std::ranges::any_of(
             kSecretParts,
             [&](Text part) { return absl::StrContains(letters, part); }) ||
         std::ranges::any_of(kSecretEndings, [&](Text ending) {
           return letters.ends_with(ending);
         });
}

bool IsToken(Text word) {
  return word.size() >= kLeastTokenSize &&
         std::ranges::any_of(
             kTokenStarts, [&](Text start) { return word.starts_with(start); });
}

// Where the first secret value starts. A value may hold any character, so its
// end cannot be determined.
size_t FindSecretValue(Text text) {
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::find_if_not(text.begin() + begin, text.end(), IsNameCharacter) -
          text.begin();
    const Text name = text.substr(begin, end - begin);
    if (IsToken(name)) return begin;
    const size_t sign = text.find_first_not_of("\"' ]", end);
    if (name.empty() || sign == Text::npos) continue;
    // A colon also separates the files of a path.
    const bool in_path = begin > 0 && text[begin - 1] == '/';
    const bool assigns = text[sign] == '=' || (text[sign] == ':' && !in_path &&
                                               !name.ends_with(".jar"));
    if (assigns && IsSecretName(name)) return sign + 1;
  }
  return Text::npos;
}

// Masks from the first "://" to the last '@', since a password may hold either.
// Keeps a user's name that a password follows.
std::string MaskUrl(Text text) {
  const size_t at = text.rfind('@');
  for (const auto& [start, separator] :
       {std::pair<Text, char>{"jdbc:oracle:", '/'}, {"://", ':'}}) {
    const size_t found = text.find(start);
    if (at == Text::npos || found >= at) continue;
    size_t begin = found + start.size();
    const size_t password = text.find(separator, begin);
    if (password < at) {
      begin = password + 1;
    } else if (separator == '/' || text.find('/', begin) < at) {
      continue;  // There is no user, or the '@' is in the path.
    }
    return absl::StrCat(text.substr(0, begin), kMask, text.substr(at));
  }
  return std::string(text);
}

}  // namespace

std::string MaskArgument(std::string_view argument) {
  std::string masked = MaskUrl(argument);
  const size_t value = FindSecretValue(masked);
  if (value < masked.size()) masked.replace(value, Text::npos, kMask);
  return masked;
}

std::string MaskCommandLine(std::string_view line) {
  std::vector<std::string> words;
  bool in_secret = false;
  bool awaits_value = false;  // Which may itself start with '-'.
  for (const Text word : absl::StrSplit(line, ' ')) {
    const bool is_flag = word.starts_with('-');
    if (awaits_value && !word.starts_with("--")) {
      words.emplace_back(kMask);
      awaits_value = false;
      continue;
    }
    if (in_secret && !is_flag) continue;
    const std::string& masked = words.emplace_back(MaskArgument(word));
    awaits_value = (is_flag && std::ranges::all_of(word, IsNameCharacter) &&
                    IsSecretName(word)) ||
                   FindSecretValue(word) == word.size();
    in_secret = awaits_value || masked.ends_with(kMask);
  }
  return absl::StrJoin(words, " ");
}

std::string MaskValue(std::string_view name, std::string_view value) {
  if (value.empty()) return "";
  if (IsSecretName(name) || absl::StrContains(value, "PRIVATE KEY-----"))
    return std::string(kMask);
  std::string line(value);
  std::ranges::replace_if(line, absl::ascii_isspace, ' ');
  const std::string masked = MaskCommandLine(MaskArgument(line));
  return masked == line ? std::string(value) : masked;
}

}  // namespace jfrw::jvm
