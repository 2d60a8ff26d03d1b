#ifndef JFRW_TOOLS_CLI_REPORT_TEXT_H_
#define JFRW_TOOLS_CLI_REPORT_TEXT_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "profile/profile.h"
#include "tools/cli/report/table.h"

namespace jfrw::cli::report {

// The width that the first screen keeps to.
inline constexpr size_t kScreenColumns = 100;

// "12 B", "1.50 KiB" and so on.
std::string FormatBytes(uint64_t bytes);
// "1.50 MiB/s", or "-" if there is no time.
std::string FormatRate(uint64_t bytes, uint64_t nanos);
// `text` made printable, with "..." for its middle if it has over `limit`
// bytes.
std::string Shortened(std::string_view text, size_t limit);
// " (+24 callers)", or nothing.
std::string FoldedNote(const Row& row);

// The text of a report. All that is added is made printable.
class Text {
 public:
  void Line(std::string_view line);
  // After an empty line.
  void Heading(std::string_view line);
  // "Name:     value". A long value continues on further lines, after a comma.
  void Field(std::string_view name, std::string_view value);
  // The room for a field's value on one line.
  static constexpr size_t kValueColumns = kScreenColumns - 10;

  // Starts a table of shares, counts, and times or sizes.
  void Columns(std::string_view count, const Scale& scale,
               std::string_view name);
  void Share(const profile::Weight& weight, const Scale& scale,
             std::string_view name);
  // With the rows under them, and how many more there are.
  void Shares(const Rows& rows, const Scale& scale,
              const std::string& prefix = "");
  // A row of the current table that has no amounts.
  void Remark(std::string_view text);

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  size_t name_column_ = 0;  // Of the current table.
};

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_TEXT_H_
