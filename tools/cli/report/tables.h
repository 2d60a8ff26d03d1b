#ifndef JFRW_TOOLS_CLI_REPORT_TABLES_H_
#define JFRW_TOOLS_CLI_REPORT_TABLES_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace jfrw::cli {

// A line of a table. Only those that are shown have their text put together.
struct Row {
  static Row OfMethod(const profile::Profile& profile, uint32_t method,
                      const profile::Weight& weight);

  std::string Text() const;
  bool SortsBefore(const Row& other) const;

  profile::Weight weight;
  std::string_view class_name;
  std::string_view name;
  int64_t tid = 0;
};

// What ranks the rows of a table, and what their shares are of.
struct Scale {
  uint64_t Of(const profile::Weight& weight) const { return weight.*by; }

  uint64_t profile::Weight::* by;
  profile::Weight whole;

  // A table of memory has sizes in place of times, and one more column.
  enum class Memory : uint8_t { kNo, kWithRate, kWithAge };
  Memory memory = Memory::kNo;
  uint64_t recorded_nanos = 0;  // For the rate.
};

double Percent(uint64_t part, uint64_t whole);

// "12 B", "1.50 KiB" and so on.
std::string FormatBytes(uint64_t bytes);
// "1.50 MiB/s", or "-" if there is no time.
std::string FormatRate(uint64_t bytes, uint64_t nanos);

// The text of a report. All that is added is made printable.
class Tables {
 public:
  void Line(std::string_view line);
  void Heading(std::string_view line);

  // Starts a table of shares, counts, and times or sizes.
  void Columns(std::string_view count, const Scale& scale,
               std::string_view name);
  void Share(const profile::Weight& weight, const Scale& scale,
             std::string_view name);
  // Lists the `limit` heaviest, and how many more there are.
  void Heaviest(std::vector<Row> rows, const Scale& scale, size_t limit,
                std::string_view prefix = "");
  // Says how many of `count` rows are past `limit`, if any are.
  void More(size_t count, size_t limit, std::string_view prefix = "");

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  size_t name_column_ = 0;  // Of the current table.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_REPORT_TABLES_H_
