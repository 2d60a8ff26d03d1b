// page/data.js reads what this writes.
#include "tools/cli/diff/page.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tools/cli/diff/text.h"

namespace jfrw::cli {

extern const PageSources kDiffPage;

namespace diff {
namespace {

constexpr double kStepsInPercent = 1e7;

std::string JsonStrings(const auto& texts) {
  return absl::StrCat(
      "[",
      absl::StrJoin(texts, ",",
                    [](std::string* out, std::string_view text) {
                      out->append(JsonString(text));
                    }),
      "]");
}

std::string JsonRows(const Comparison& comparison,
                     std::span<const Comparison::Row> rows) {
  return absl::StrJoin(
      rows, ",", [&](std::string* out, const Comparison::Row& row) {
        absl::StrAppendFormat(
            out, R"({"cells":%s,"frame":%s,"origin":%s,"change":%g})",
            JsonStrings(Cells(comparison, row)), JsonString(row.frame),
            JsonString(row.origin), row.change);
      });
}

void AddWords(const Comparison& comparison, const BySide<std::string>& names,
              PageWriter& page) {
  page.StartJson("words");
  page.AddJson(absl::StrFormat(
      R"({"title":%s,"summary":%s,"verdict":%s,"legend":%s,"notes":%s,)"
      R"("columns":%s,"changes":[%s],"others":[%s],"names":["[truncated]")",
      JsonString(absl::StrCat(names[kBefore], " → ", names[kAfter])),
      JsonStrings(Summary(comparison, names)), JsonString(Verdict(comparison)),
      JsonString(kLegend), JsonStrings(comparison.notes), JsonStrings(kColumns),
      JsonRows(comparison, comparison.beyond_noise),
      JsonRows(comparison, comparison.within_noise)));
  for (const Samples::Frame& frame : comparison.samples.frames)
    page.AddJson("," + JsonString(frame.name));
  page.AddJson("]}");
}

// For each stack: how many frames it shares with the last one, how many more it
// has, their names, its two weights, and its row counting from 1, or 0.
void AddStacks(const Comparison& comparison, PageWriter& page) {
  struct Path {
    std::vector<uint32_t> names;  // From the root.
    BySide<double> percents;
    uint32_t row = 0;
  };
  std::vector<Path> paths;
  paths.reserve(comparison.samples.stacks.size());
  for (const Samples::Stack& stack : comparison.samples.stacks) {
    Path path{.percents = comparison.percents[paths.size()]};
    for (const uint32_t frame : stack.frames) path.names.push_back(frame + 1);
    if (stack.truncated) path.names.push_back(0);
    std::ranges::reverse(path.names);
    paths.push_back(std::move(path));
  }
  uint32_t number = 0;
  for (const auto* rows :
       {&comparison.beyond_noise, &comparison.within_noise}) {
    for (const Comparison::Row& row : *rows) {
      ++number;
      for (const uint32_t stack : row.stacks) paths[stack].row = number;
    }
  }
  std::ranges::sort(paths, {}, &Path::names);
  page.StartNumbers("stacks");
  std::span<const uint32_t> last;
  for (const Path& path : paths) {
    const size_t shared =
        std::ranges::mismatch(last, path.names).in1 - last.begin();
    last = path.names;
    page.AddNumber(shared);
    page.AddNumber(last.size() - shared);
    for (const uint32_t name : last.subspan(shared)) page.AddNumber(name);
    for (const double percent : path.percents)
      page.AddNumber(std::llround(std::min(percent * kStepsInPercent, 0x1p53)));
    page.AddNumber(path.row);
  }
}

}  // namespace

absl::Status WritePage(const Comparison& comparison,
                       const BySide<std::string>& names,
                       PageWriter::Write write) {
  PageWriter page(kDiffPage, write);
  AddWords(comparison, names, page);
  AddStacks(comparison, page);
  return page.Finish();
}

}  // namespace diff
}  // namespace jfrw::cli
