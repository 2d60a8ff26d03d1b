#include "jfr_format/java_names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace jfrw::format {
namespace {

bool ConsumeFieldType(std::string_view& text) {
  while (absl::ConsumePrefix(&text, "[")) {
  }
  if (text.empty()) return false;
  size_t last = 0;
  if (text[0] == 'L') {
    last = text.find_first_of(";()[");
    if (last == std::string_view::npos || last == 1 || text[last] != ';') {
      return false;
    }
  } else if (!absl::StrContains("BCDFIJSZ", text[0])) {
    return false;
  }
  text.remove_prefix(last + 1);
  return true;
}

}  // namespace

bool IsIdentifier(std::string_view text) {
  return !text.empty() && !absl::ascii_isdigit(text[0]) &&
         std::ranges::all_of(text, [](char c) {
           return absl::ascii_isalnum(c) || c == '_' || c == '$';
         });
}

bool IsQualifiedName(std::string_view text) {
  const auto parts = absl::StrSplit(text, '.');
  return !text.empty() && std::all_of(parts.begin(), parts.end(), IsIdentifier);
}

std::string_view KeywordIn(std::string_view name) {
  constexpr std::string_view kKeywords =
      " _ abstract assert boolean break byte case catch char class const "
      "continue default do double else enum extends false final finally float "
      "for goto if implements import instanceof int interface long native new "
      "null package private protected public return short static strictfp "
      "super switch synchronized this throw throws transient true try void "
      "volatile while ";
  for (const std::string_view part : absl::StrSplit(name, '.')) {
    if (absl::StrContains(kKeywords, absl::StrCat(" ", part, " "))) return part;
  }
  return "";
}

bool IsMethodDescriptor(std::string_view text) {
  if (!absl::ConsumePrefix(&text, "(")) return false;
  while (!absl::ConsumePrefix(&text, ")")) {
    if (!ConsumeFieldType(text)) return false;
  }
  return text == "V" || (ConsumeFieldType(text) && text.empty());
}

std::string_view PackageOf(std::string_view class_name) {
  const size_t slash = class_name.rfind('/');
  if (slash == std::string_view::npos || class_name[0] == '[') return {};
  return class_name.substr(0, slash);
}

}  // namespace jfrw::format
