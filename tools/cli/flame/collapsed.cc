#include "tools/cli/flame/collapsed.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "tools/cli/flame/paths.h"

namespace jfrw::cli {
namespace {

constexpr uint64_t kMaxBytes = uint64_t{8} << 30;
constexpr size_t kPiece = size_t{1} << 16;

// How many steps from the start have the same labels.
uint32_t SharedDepth(const Paths& paths, const Path& a, const Path& b) {
  const uint32_t limit = std::min(a.size, b.size);
  uint32_t depth = 0;
  while (depth < limit && paths.At(a, depth).label == paths.At(b, depth).label)
    ++depth;
  return depth;
}

// The order of the lines' text, in which a semicolon follows a caller.
bool LineBefore(const Paths& paths, const Labels& labels, const Path& a,
                const Path& b) {
  const uint32_t depth = SharedDepth(paths, a, b);
  if (depth == std::min(a.size, b.size)) return a.size < b.size;
  const std::string_view first = labels.text(paths.At(a, depth).label);
  const std::string_view second = labels.text(paths.At(b, depth).label);
  const size_t common = std::min(first.size(), second.size());
  if (const int order = first.compare(0, common, second, 0, common); order != 0)
    return order < 0;
  const auto next_byte = [&](std::string_view text, const Path& path) -> int {
    if (common < text.size()) return static_cast<uint8_t>(text[common]);
    return depth + 1 < path.size ? ';' : -1;
  };
  return next_byte(first, a) < next_byte(second, b);
}

}  // namespace

absl::Status WriteCollapsed(
    const profile::Profile& profile, const Labels& labels,
    const profile::Profile::View& view, Shape shape, std::string_view source,
    absl::FunctionRef<absl::Status(std::string_view)> write) {
  // The released lines of locks and off-CPU time have no class or reason.
  const bool with_leaf_class = view.spec->unit == profile::WeightUnit::kBytes;
  const Subject subject = Subject::Whole(view);
  const Paths paths(profile, labels, subject, shape, with_leaf_class);
  std::vector<Path> list = paths.List();
  uint64_t bytes = 0;
  for (const Path& path : list) {
    for (uint32_t i = 0; i < path.size; ++i)
      bytes += labels.text(paths.At(path, i).label).size();
  }
  if (bytes > kMaxBytes) {
    return PastLimit(source, absl::StrCat("its collapsed stacks take over ",
                                          kMaxBytes >> 30, " GiB"));
  }
  std::ranges::sort(list, [&](const Path& a, const Path& b) {
    return LineBefore(paths, labels, a, b);
  });
  std::string text;
  for (auto path = list.begin(); path != list.end();) {
    const Path& first = *path;
    for (uint32_t i = 0; i < first.size; ++i) {
      if (i > 0) text += ';';
      text += labels.text(paths.At(first, i).label);
      if (text.size() < kPiece) continue;
      JFRW_RETURN_IF_ERROR(write(text));
      text.clear();
    }
    // Stacks that differ only in their frames' types share a line.
    uint64_t weight = 0;
    do {
      weight += path++->weight;
    } while (path != list.end() && path->size == first.size &&
             SharedDepth(paths, first, *path) == first.size);
    absl::StrAppend(&text, " ", weight, "\n");
  }
  return write(text);
}

}  // namespace jfrw::cli
