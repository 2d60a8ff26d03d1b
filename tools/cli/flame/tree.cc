#include "tools/cli/flame/tree.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/str_format.h"

namespace jfrw::cli {
namespace {

// A node, and the paths that pass through it.
struct Branch {
  TreeNode node;
  std::span<Path> paths;
  bool hidden = false;
};

// While a branch is split, a path's mark is its next step, and sorts by label.
// A path that ends at the branch sorts last.
constexpr uint32_t kStyles = std::size(kFrameStyles);
constexpr uint32_t kEnds = UINT32_MAX;

// Sorts the branch's paths by their next step, and returns those that have one.
std::span<Path> SortByNextStep(const Paths& paths, const Branch& branch) {
  size_t longer = 0;
  for (Path& path : branch.paths) {
    path.mark = kEnds;
    if (path.size == branch.node.depth) continue;
    const Paths::Step step = paths.At(path, branch.node.depth);
    path.mark = step.label * kStyles + step.style;
    ++longer;
  }
  const auto label = [](const Path& path) { return path.mark / kStyles; };
  if (!std::ranges::is_sorted(branch.paths, {}, label))
    std::ranges::sort(branch.paths, {}, label);
  return branch.paths.first(longer);
}

// Removes the paths of the leftmost child from `sorted`.
Branch TakeFirstChild(std::span<Path>& sorted, uint32_t depth, uint64_t left) {
  TreeNode node{
      .depth = depth, .label = sorted[0].mark / kStyles, .left = left};
  std::array<uint64_t, kStyles> by_style{};
  size_t count = 0;
  for (const Path& path : sorted) {
    if (path.mark / kStyles != node.label) break;
    by_style[path.mark % kStyles] += path.weight;
    node.weight += path.weight;
    ++count;
  }
  node.style = std::ranges::max_element(by_style) - by_style.begin();
  const Branch child{node, sorted.first(count)};
  sorted = sorted.subspan(count);
  return child;
}

}  // namespace

std::string WalkTree(const Paths& paths, std::span<Path> list,
                     double min_percent,
                     absl::FunctionRef<void(const TreeNode&)> visit) {
  uint64_t total = 0;
  for (const Path& path : list) total += path.weight;
  const auto percent = [&](uint64_t weight) {
    return 100 * static_cast<double>(weight) / static_cast<double>(total);
  };

  uint32_t visited = 0;
  uint64_t hidden_frames = 0;
  uint64_t hidden_weight = 0;
  // A hidden branch's paths end at the node `last_visited`.
  struct Pending : Branch {
    uint32_t last_visited = 0;
  };
  std::vector<Pending> pending = {{{{.weight = total}, list}}};
  while (!pending.empty()) {
    Pending branch = pending.back();
    pending.pop_back();
    if (branch.hidden) {
      ++hidden_frames;
    } else {
      visit(branch.node);
      branch.last_visited = visited++;
    }
    std::span<Path> rest = SortByNextStep(paths, branch);
    for (Path& path : branch.paths.subspan(rest.size()))
      path.mark = branch.last_visited;
    const auto first_child = std::ssize(pending);
    for (uint64_t left = branch.node.left; !rest.empty();) {
      Branch child = TakeFirstChild(rest, branch.node.depth + 1, left);
      left += child.node.weight;
      child.hidden = percent(child.node.weight) < min_percent;
      if (child.hidden && !branch.hidden) hidden_weight += child.node.weight;
      pending.push_back({child, branch.last_visited});
    }
    std::reverse(pending.begin() + first_child, pending.end());
  }
  if (hidden_frames == 0) return "";
  const Subject& subject = paths.subject();
  return absl::StrFormat(
      "--minwidth %g hid %d of %d frames in the %s view, cutting short the "
      "stacks of %.3g%% of the %s",
      min_percent, hidden_frames, hidden_frames + visited - 1, subject.title,
      percent(hidden_weight),
      subject.view->unit == profile::WeightUnit::kNanoseconds
          ? "time"
          : subject.view->UnitName());
}

}  // namespace jfrw::cli
