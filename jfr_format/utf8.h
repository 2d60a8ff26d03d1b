#ifndef JFRW_JFR_FORMAT_UTF8_H_
#define JFRW_JFR_FORMAT_UTF8_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace jfrw::format {

// Returns `text` as standard UTF-8, using `storage` only if it must change.
// The JVM's modified UTF-8 (C0 80 for NUL, surrogate pairs in six bytes) is
// converted. A lone surrogate or any other ill-formed sequence becomes U+FFFD.
std::string_view ToValidUtf8(std::string_view text, std::string& storage);

// At most `limit` bytes of `text`, not ending inside a character.
// Async-signal-safe.
inline std::string_view CutUtf8(std::string_view text, size_t limit) noexcept {
  if (text.size() <= limit) return text;
  for (int i = 0; i < 3 && limit > 0 && (text[limit] & 0xC0) == 0x80; ++i) {
    --limit;
  }
  text.remove_suffix(text.size() - limit);
  return text;
}

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_UTF8_H_
