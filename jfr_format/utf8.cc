#include "jfr_format/utf8.h"

#include <bit>
#include <cstdint>

namespace jfrw::format {
namespace {

constexpr char32_t kIllFormed = 0xFFFFFFFF;

struct Sequence {
  char32_t code;  // May be a surrogate, or kIllFormed.
  size_t size;
};

Sequence Decode(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t size = std::countl_one(lead);
  if (size < 2 || size > 4) return {kIllFormed, 1};
  char32_t code = lead & (0x7F >> size);
  for (size_t i = 1; i < size; ++i) {
    if (i == text.size() || (text[i] & 0xC0) != 0x80) return {kIllFormed, i};
    code = code << 6 | (text[i] & 0x3F);
  }
  constexpr char32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool modified_nul = size == 2 && code == 0;
  const bool in_range = code >= kSmallest[size] && code <= 0x10FFFF;
  return {in_range || modified_nul ? code : kIllFormed, size};
}

bool IsHighSurrogate(char32_t code) { return code >> 10 == 0xD800 >> 10; }
bool IsLowSurrogate(char32_t code) { return code >> 10 == 0xDC00 >> 10; }

bool IsStandard(Sequence sequence) {
  if (sequence.code == 0) return sequence.size == 1;
  return sequence.code != kIllFormed && !IsHighSurrogate(sequence.code) &&
         !IsLowSurrogate(sequence.code);
}

size_t StandardPrefixSize(std::string_view text) {
  size_t size = 0;
  while (size < text.size()) {
    if (static_cast<uint8_t>(text[size]) < 0x80) {
      ++size;
      continue;
    }
    const Sequence sequence = Decode(text.substr(size));
    if (!IsStandard(sequence)) break;
    size += sequence.size;
  }
  return size;
}

// Converts the non-standard sequence that `text` starts with. Returns its size.
size_t AppendRepaired(std::string_view text, std::string& out) {
  const Sequence first = Decode(text);
  if (first.code == 0) {
    out.push_back('\0');
    return first.size;
  }
  if (IsHighSurrogate(first.code) && first.size < text.size()) {
    const Sequence second = Decode(text.substr(first.size));
    if (IsLowSurrogate(second.code)) {
      const char32_t code =
          0x10000 + ((first.code & 0x3FF) << 10 | (second.code & 0x3FF));
      out.push_back(static_cast<char>(0xF0 | code >> 18));
      for (const int shift : {12, 6, 0}) {
        out.push_back(static_cast<char>(0x80 | (code >> shift & 0x3F)));
      }
      return first.size + second.size;
    }
  }
  out.append("\xEF\xBF\xBD");
  return first.size;
}

}  // namespace

std::string_view ToValidUtf8(std::string_view text, std::string& storage) {
  size_t standard = StandardPrefixSize(text);
  if (standard == text.size()) return text;
  storage.clear();
  while (standard < text.size()) {
    storage.append(text.substr(0, standard));
    text.remove_prefix(standard);
    text.remove_prefix(AppendRepaired(text, storage));
    standard = StandardPrefixSize(text);
  }
  return storage.append(text);
}

}  // namespace jfrw::format
