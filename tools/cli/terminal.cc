#include "tools/cli/terminal.h"

#include <unistd.h>

#include <cstdint>
#include <cstdio>

#include "absl/strings/str_cat.h"
#include "jfr_format/utf8.h"

namespace jfrw::cli {

std::string Printable(std::string_view text) {
  std::string storage;
  text = format::ToValidUtf8(text, storage);
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<uint8_t>(text[i]);
    const bool high_control =
        byte == 0xC2 && static_cast<uint8_t>(text[i + 1]) < 0xA0;
    if (high_control) byte = text[++i];
    if (high_control || byte < 0x20 || byte == 0x7F) {
      absl::StrAppend(&out, "\\x", absl::Hex(byte, absl::kZeroPad2));
    } else {
      out += text[i];
    }
  }
  return out;
}

void Say(std::string_view message) {
  ShowProgress("");
  std::fprintf(stderr, "jfrw: %s\n", Printable(message).c_str());
}

void ShowProgress(std::string_view line) {
  if (isatty(STDERR_FILENO) != 0)
    std::fprintf(stderr, "\r\033[K%s", Printable(line).c_str());
}

}  // namespace jfrw::cli
