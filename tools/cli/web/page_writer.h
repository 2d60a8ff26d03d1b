#ifndef JFRW_TOOLS_CLI_WEB_PAGE_WRITER_H_
#define JFRW_TOOLS_CLI_WEB_PAGE_WRITER_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace jfrw::cli {

// embedded_page() in page.bzl defines these.
struct PageSources {
  const char* style;
  const char* body;
  const char* script;
};

// Quoted, as valid UTF-8, and safe inside a script element.
std::string JsonString(std::string_view text);

// Streams one offline HTML page, with data for its script. After a write
// fails, nothing more is written, and Finish() returns the error.
class PageWriter {
 public:
  using Write = absl::FunctionRef<absl::Status(std::string_view)>;

  // Both arguments must outlive it.
  PageWriter(const PageSources& sources, Write write);

  // Starts the data that readJson(id) in dom.js returns, and ends any earlier
  // data. An id is a word of ours, and no element's. Strings must come from
  // JsonString().
  void StartJson(std::string_view id);
  void AddJson(std::string_view json);

  // The same for readNumbers(id), which is exact up to 2^53.
  void StartNumbers(std::string_view id);
  void AddNumber(uint64_t number) {
    for (; number >= 0x80; number >>= 7)
      numbers_ += static_cast<char>(number | 0x80);
    numbers_ += static_cast<char>(number);
    if (numbers_.size() >= kPiece) EncodeNumbers(numbers_.size() / 3 * 3);
  }

  absl::Status Finish();

 private:
  static constexpr size_t kPiece = size_t{1} << 16;

  void StartData(std::string_view id, std::string_view type);
  void EndData();
  void EncodeNumbers(size_t bytes);
  void Append(std::string_view text);
  void Flush();

  const PageSources& sources_;
  const Write write_;
  absl::Status status_;
  bool in_data_ = false;
  std::string numbers_;  // LEB128, not yet in base64.
  std::string text_;     // Not yet written.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_WEB_PAGE_WRITER_H_
