#include "tools/cli/report/json_writer.h"

#include <cmath>
#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "jfr_format/utf8.h"

namespace jfrw::cli::report {

JsonWriter& JsonWriter::Key(std::string_view key) {
  String(key);
  text_ += ": ";
  has_key_ = true;
  return *this;
}

// Escapes DEL and the C1 controls too, since JSON is often read in a terminal.
void JsonWriter::String(std::string_view text) {
  std::string storage;
  text = format::ToValidUtf8(text, storage);
  Raw("\"");
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<uint8_t>(text[i]);
    const bool is_high_control =
        byte == 0xC2 && static_cast<uint8_t>(text[i + 1]) < 0xA0;
    if (is_high_control) byte = text[++i];
    if (is_high_control || byte < 0x20 || byte == 0x7F) {
      absl::StrAppend(&text_, "\\u", absl::Hex(byte, absl::kZeroPad4));
      continue;
    }
    if (byte == '"' || byte == '\\') text_ += '\\';
    text_ += text[i];
  }
  text_ += '"';
}

void JsonWriter::Real(double value) {
  Raw(std::isfinite(value) ? absl::StrCat(value) : "null");
}

void JsonWriter::Raw(std::string_view value) {
  if (!std::exchange(has_key_, false) && depth_ > 0) {
    if (!is_first_) text_ += ',';
    NewLine();
  }
  is_first_ = false;
  text_ += value;
}

void JsonWriter::Open(char bracket) {
  Raw({&bracket, 1});
  ++depth_;
  is_first_ = true;
}

void JsonWriter::Close(char bracket) {
  --depth_;
  if (!std::exchange(is_first_, false)) NewLine();
  text_ += bracket;
}

void JsonWriter::NewLine() {
  text_ += '\n';
  text_.append(2 * depth_, ' ');
}

}  // namespace jfrw::cli::report
