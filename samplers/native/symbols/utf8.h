#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_UTF8_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_UTF8_H_

#include <cstdint>
#include <string>

namespace jfrw::native {

// False, with nothing appended, if `code` is not a character.
inline bool AppendUtf8(uint64_t code, std::string& out) {
  if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return false;
  constexpr uint8_t kLead[] = {0, 0xC0, 0xE0, 0xF0};
  int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>(kLead[more] | code >> 6 * more);
  while (more-- > 0) out += static_cast<char>(0x80 | (code >> 6 * more & 0x3F));
  return true;
}

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_UTF8_H_
