#include "samplers/native/symbols/demangle.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "samplers/native/symbols/cpp_signature.h"
#include "samplers/native/symbols/rust_legacy.h"
#include "samplers/native/symbols/rust_v0.h"

namespace jfrw::native {
namespace {

constexpr size_t kNone = std::string_view::npos;

// Other dots belong to the name, as in Go's "runtime.main".
std::string_view WithoutCloneSuffix(std::string_view symbol) {
  for (const std::string_view suffix :
       {".cold", ".isra.", ".part.", ".constprop.", ".lto_priv.", ".llvm.",
        ".localalias", ".__uniq."}) {
    const size_t at = symbol.find(suffix, 1);
    if (at == kNone) continue;
    const std::string_view rest = symbol.substr(at + suffix.size());
    if (suffix.ends_with('.') || rest.empty() || rest.starts_with('.'))
      symbol = symbol.substr(0, at);
  }
  return symbol;
}

// Hides the brackets and spaces that are part of operators' names.
std::string MaskOperators(std::string text) {
  constexpr std::string_view kWord = "operator";
  for (size_t at = text.find(kWord); at != kNone; at = text.find(kWord, at)) {
    const bool starts_word =
        at == 0 || !(absl::ascii_isalnum(text[at - 1]) || text[at - 1] == '_');
    at += kWord.size();
    if (!starts_word) continue;
    const std::string_view rest = std::string_view(text).substr(at);
    size_t size = rest.starts_with(' ') ? rest.find('(') : 0;
    for (const std::string_view name :
         {"()", "<=>", "<<=", "<< ", "<<", "<=", "< ", "<", ">>=", ">>",
          ">=", ">", "->", "\"\" "}) {
      if (size == 0 && rest.starts_with(name)) size = name.size();
    }
    if (size != kNone) text.replace(at, size, size, '_');
  }
  return text;
}

// Where the parenthesis opens that the last character of `text` closes.
size_t MatchingOpenParen(std::string_view text) {
  int depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    if (text[at] == ')') ++depth;
    if (text[at] == '(' && --depth == 0) return at;
  }
  return kNone;
}

// Where a function template's name starts, after its return type.
size_t AfterReturnType(std::string_view text) {
  int depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    const char c = text[at];
    if (c == ')') at = MatchingOpenParen(text.substr(0, at + 1));
    if (at == kNone) break;
    if (c == '>' || c == '}') ++depth;
    if (c == '<' || c == '{') --depth;
    if (depth != 0) continue;
    const std::string_view rest = text.substr(at);
    // These qualify the function that encloses a lambda.
    if (rest.starts_with(" const::") || rest.starts_with(" const &") ||
        rest.starts_with(" &") || rest.starts_with("&::") ||
        rest.starts_with("&&::")) {
      continue;
    }
    if (c == ' ' || c == '*' || c == '&') return at + 1;
  }
  return 0;
}

std::string NameInSignature(const std::string& signature) {
  const std::string masked = MaskOperators(signature);
  std::string_view name = masked;
  // More than once for "void (*Make<int>(int))(char)".
  do {
    const size_t close = name.rfind(')');
    if (close == kNone || name.find_first_of(":>", close) != kNone) break;
    const size_t open = MatchingOpenParen(name.substr(0, close + 1));
    if (open == kNone || open == 0) break;
    name = name.substr(0, open);
    if (!name.ends_with(')')) break;
    name.remove_suffix(1);
  } while (true);
  const size_t start = name.ends_with('>') ? AfterReturnType(name) : 0;
  return signature.substr(start, name.size() - start);
}

std::optional<std::string> DemangleCpp(std::string_view symbol) {
  const std::optional<std::string> signature =
      CppSignature(std::string(symbol.substr(0, symbol.find('.'))));
  if (!signature) return std::nullopt;
  return NameInSignature(*signature);
}

}  // namespace

std::string Demangle(std::string_view symbol) {
  // Rust's legacy symbols are also valid in C++, so they come first.
  for (const auto decode : {DemangleRustLegacy, DemangleRustV0, DemangleCpp}) {
    if (auto name = decode(symbol); name && !name->empty()) return *name;
  }
  return std::string(WithoutCloneSuffix(symbol));
}

}  // namespace jfrw::native
