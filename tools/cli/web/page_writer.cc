#include "tools/cli/web/page_writer.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "jfr_format/utf8.h"

namespace jfrw::cli {
namespace {

constexpr char kHead[] = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>jfrw</title>
<style>
)";

}  // namespace

// Without a '<', nothing can end the script element or open a comment in it.
std::string JsonString(std::string_view text) {
  std::string storage;
  std::string out = "\"";
  for (const char c : format::ToValidUtf8(text, storage)) {
    const auto byte = static_cast<uint8_t>(c);
    if (byte < 0x20 || c == '"' || c == '\\' || c == '<') {
      absl::StrAppend(&out, "\\u", absl::Hex(byte, absl::kZeroPad4));
    } else {
      out += c;
    }
  }
  return out + '"';
}

PageWriter::PageWriter(const PageSources& sources, Write write)
    : sources_(sources), write_(write) {
  Append(absl::StrCat(kHead, sources.style, "</style>\n</head>\n<body>\n",
                      "<noscript>This page needs JavaScript.</noscript>\n",
                      sources.body));
}

void PageWriter::StartJson(std::string_view id) {
  StartData(id, "application/json");
}

void PageWriter::AddJson(std::string_view json) { Append(json); }

void PageWriter::StartNumbers(std::string_view id) {
  StartData(id, "text/plain");
}

absl::Status PageWriter::Finish() {
  EndData();
  Append(absl::StrCat("<script>\n\"use strict\";\n{\n", sources_.script,
                      "}\n</script>\n</body>\n</html>\n"));
  Flush();
  return status_;
}

void PageWriter::StartData(std::string_view id, std::string_view type) {
  EndData();
  Append(absl::StrCat("<script id=\"", id, "\" type=\"", type, "\">"));
  in_data_ = true;
}

void PageWriter::EndData() {
  if (!in_data_) return;
  EncodeNumbers(numbers_.size());
  Append("</script>\n");
  in_data_ = false;
}

void PageWriter::EncodeNumbers(size_t bytes) {
  Append(absl::Base64Escape(std::string_view(numbers_).substr(0, bytes)));
  numbers_.erase(0, bytes);
}

void PageWriter::Append(std::string_view text) {
  text_ += text;
  if (text_.size() >= kPiece) Flush();
}

void PageWriter::Flush() {
  if (status_.ok()) status_ = write_(text_);
  text_.clear();
}

}  // namespace jfrw::cli
