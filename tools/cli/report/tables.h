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
};

double Percent(uint64_t part, uint64_t whole);

// The text of a report. All that is added is made printable.
class Tables {
 public:
  void Line(std::string_view line);
  void Heading(std::string_view line);

  // Starts a table of shares, counts and times.
  void Columns(std::string_view count, std::string_view name);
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
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_REPORT_TABLES_H_
