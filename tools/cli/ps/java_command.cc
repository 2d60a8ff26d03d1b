#include "tools/cli/ps/java_command.h"

#include <algorithm>
#include <cstddef>
#include <deque>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace jfrw::cli {
namespace {

using Words = std::vector<std::string>;

// The launcher's options whose value is the next word.
constexpr std::string_view kOptionsWithValue[] = {"-cp",
                                                  "-classpath",
                                                  "--class-path",
                                                  "-p",
                                                  "--module-path",
                                                  "--upgrade-module-path",
                                                  "--add-modules",
                                                  "--limit-modules",
                                                  "--add-exports",
                                                  "--add-opens",
                                                  "--add-reads",
                                                  "--patch-module",
                                                  "--enable-native-access",
                                                  "--source",
                                                  "-d",
                                                  "--describe-module"};

// As the manual of `java` describes an argument file: quotes hold spaces and
// escapes, a backslash in them continues a line, and # starts a comment.
Words SplitArgumentFile(std::string_view text) {
  Words words;
  std::string word;
  char quote = '\0';
  const auto end_word = [&] {
    if (!word.empty()) words.push_back(std::exchange(word, ""));
    quote = '\0';
  };
  const auto skip_to = [&](size_t found) {
    return std::min(found, text.size()) - 1;
  };
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\n' || c == '\r' || (quote == '\0' && absl::ascii_isspace(c))) {
      end_word();
    } else if (quote == '\0' && c == '#') {
      i = skip_to(text.find_first_of("\r\n", i));
    } else if (quote == '\0' && (c == '"' || c == '\'')) {
      quote = c;
    } else if (c == quote) {
      quote = '\0';
    } else if (quote == '\0' || c != '\\' || ++i == text.size()) {
      word += c;
    } else if (text[i] == '\n' || text[i] == '\r') {
      i = skip_to(text.find_first_not_of(" \t\f\r\n", i));
    } else {
      word += text[i];
    }
  }
  end_word();
  return words;
}

}  // namespace

Words MainAndArguments(
    const Words& arguments,
    absl::FunctionRef<std::string(const std::string& path)> read_file) {
  std::deque<std::string> words(arguments.begin(), arguments.end());
  size_t from_file = 0;  // Of the first words. An argument file names no other.
  bool is_value = false;
  while (!words.empty()) {
    std::string word = std::move(words.front());
    words.pop_front();
    if (from_file > 0) {
      --from_file;
    } else if (word.starts_with('@') && !word.starts_with("@@")) {
      const Words inner = SplitArgumentFile(read_file(word.substr(1)));
      // The file may have been removed since, and may have named the program.
      // The next word might then be a secret argument.
      if (inner.empty()) return {};
      words.insert(words.begin(), inner.begin(), inner.end());
      from_file = inner.size();
      continue;
    }
    if (std::exchange(is_value, false)) continue;
    if (word.starts_with("--module=")) {
      word.erase(0, word.find('=') + 1);
    } else if (word.starts_with('-')) {
      is_value = std::ranges::find(kOptionsWithValue, word) !=
                 std::end(kOptionsWithValue);
      continue;
    }
    words.push_front(std::move(word));
    break;
  }
  return {words.begin(), words.end()};
}

Words NamesOfMain(const std::string& main) {
  const size_t slash = main.rfind('/');
  const std::string last = main.substr(slash + 1);
  const size_t dot = last.rfind('.');
  for (const std::string_view extension : {".jar", ".war", ".java"}) {
    if (absl::EndsWithIgnoreCase(last, extension))
      return {last, last.substr(0, dot), main};
  }
  // A slash follows a module's name.
  return {last.substr(dot + 1), last, main, main.substr(0, slash)};
}

}  // namespace jfrw::cli
