#include "tools/cli/flame/graph.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using profile::Profile;

constexpr size_t kOtherType = std::size(kFrameTypes) - 1;
constexpr size_t kClassType = kOtherType - 1;

// A small file can use one long name in any number of methods and stacks.
constexpr uint64_t kMaxLabelBytes = uint64_t{256} << 20;
constexpr uint64_t kMaxCollapsedBytes = uint64_t{8} << 30;

absl::Status PastLimit(std::string_view source, std::string_view what) {
  return absl::OutOfRangeError(absl::StrCat(internal::Quote(source),
                                            " is past a limit: ", what,
                                            "; jfrw report reads it"));
}

struct Step {
  uint32_t label = 0;
  size_t type = kOtherType;
};

// A stack seen from its root.
class Path {
 public:
  Path(const Profile& profile, const Labels& labels, uint32_t stack,
       uint64_t weight)
      : profile_(&profile),
        labels_(&labels),
        stack_(&profile.stacks[stack]),
        weight_(weight),
        callers_(stack_->frames.size() +
                 (stack_->truncated || stack_->frames.empty() ? 1 : 0)) {}

  uint64_t weight() const { return weight_; }
  size_t size() const { return callers_ + (stack_->leaf_class ? 1 : 0); }
  Step operator[](size_t depth) const {
    if (depth == callers_ && stack_->leaf_class)
      return {labels_->OfMethod(*stack_->leaf_class), kClassType};
    const size_t from_leaf = callers_ - 1 - depth;
    if (from_leaf == stack_->frames.size())
      return {labels_->OfMissingRoot(*stack_)};
    const Profile::Frame& frame = profile_->frames[stack_->frames[from_leaf]];
    return {labels_->OfMethod(frame.method), static_cast<size_t>(frame.kind)};
  }

  // How many frames from the root have the same names.
  size_t SharedDepth(const Path& other) const {
    const size_t limit = std::min(size(), other.size());
    size_t depth = 0;
    while (depth < limit && (*this)[depth].label == other[depth].label) ++depth;
    return depth;
  }

  bool operator<(const Path& other) const {
    const size_t depth = SharedDepth(other);
    if (depth == std::min(size(), other.size())) return size() < other.size();
    return (*this)[depth].label < other[depth].label;
  }

  // The order of collapsed lines, in which a semicolon follows a caller.
  bool LineBefore(const Path& other) const {
    const size_t depth = SharedDepth(other);
    if (depth == std::min(size(), other.size())) return size() < other.size();
    const auto word = [&](const Path& path) {
      return absl::StrCat(labels_->text(path[depth].label),
                          depth + 1 < path.size() ? ";" : "");
    };
    return word(*this) < word(other);
  }

 private:
  const Profile* profile_;
  const Labels* labels_;
  const Profile::Stack* stack_;
  uint64_t weight_;
  size_t callers_;  // Its size without a leaf class.
};

std::vector<Path> PathsOf(const Profile& profile, const Labels& labels,
                          const Profile::View& view) {
  std::vector<Path> paths;
  uint64_t room = UINT64_MAX;  // Keeps every sum from wrapping.
  for (const auto& [stack, sum] : view.by_stack) {
    const uint64_t weight = std::min(room, view.Amount(sum));
    room -= weight;
    if (weight > 0) paths.emplace_back(profile, labels, stack, weight);
  }
  return paths;
}

// A node, and the sorted paths that pass through it.
struct Branch {
  FlameGraph::Node node;
  std::span<const Path> paths;
  bool hidden = false;
};

// Takes the rightmost child out of `parent`, which must have one.
Branch TakeLastChild(const Labels& labels, Branch& parent) {
  const uint32_t index = parent.node.depth;
  const uint32_t label = parent.paths.back()[index].label;
  Branch child{{.depth = index + 1, .name = labels.text(label)}};
  std::array<uint64_t, std::size(kFrameTypes)> by_type{};
  size_t first = parent.paths.size();
  for (; first > 0; --first) {
    const Path& path = parent.paths[first - 1];
    if (path.size() == index || path[index].label != label) break;
    by_type[path[index].type] += path.weight();
    child.node.weight += path.weight();
  }
  child.node.type =
      kFrameTypes[std::ranges::max_element(by_type) - by_type.begin()];
  child.paths = parent.paths.subspan(first);
  parent.paths = parent.paths.first(first);
  parent.node.weight -= child.node.weight;
  child.node.left = parent.node.left + parent.node.weight;
  return child;
}

}  // namespace

absl::StatusOr<Labels> Labels::Of(const Profile& profile, bool for_collapsed,
                                  std::string_view source) {
  uint64_t bytes = 0;
  for (const Profile::Method& method : profile.methods) {
    bytes += profile.names[method.class_name].size() +
             profile.names[method.name].size();
  }
  if (bytes > kMaxLabelBytes) {
    return PastLimit(source, absl::StrCat("its methods' names add up to over ",
                                          kMaxLabelBytes >> 20, " MiB"));
  }
  std::vector<std::pair<std::string, uint32_t>> sorted;
  for (const Profile::Method& method : profile.methods) {
    std::string name = profile.FullName(method);
    if (for_collapsed) {
      name = absl::StrReplaceAll(
          Printable(name),
          {{";", "\\x3b"}, {"\u2028", "\\u2028"}, {"\u2029", "\\u2029"}});
    }
    sorted.emplace_back(std::move(name), sorted.size());
  }
  sorted.emplace_back("[truncated]", sorted.size());
  sorted.emplace_back("[no stack]", sorted.size());
  std::ranges::sort(sorted);
  Labels labels;
  labels.ranks_.resize(sorted.size());
  for (auto& [text, index] : sorted) {
    if (labels.texts_.empty() || labels.texts_.back() != text)
      labels.texts_.push_back(std::move(text));
    labels.ranks_[index] = labels.texts_.size() - 1;
  }
  return labels;
}

FlameGraph MakeFlameGraph(const Profile& profile, const Labels& labels,
                          const Profile::View& view, double min_percent) {
  std::vector<Path> paths = PathsOf(profile, labels, view);
  std::sort(paths.begin(), paths.end());
  uint64_t total = 0;
  for (const Path& path : paths) total += path.weight();
  const auto percent = [&](uint64_t weight) {
    return 100 * static_cast<double>(weight) / static_cast<double>(total);
  };

  FlameGraph graph{&view};
  uint64_t hidden_frames = 0;
  uint64_t hidden_weight = 0;
  std::vector<Branch> pending = {
      {{.name = "all", .type = kFrameTypes[kOtherType], .weight = total},
       paths}};
  while (!pending.empty()) {
    Branch branch = pending.back();
    pending.pop_back();
    if (branch.hidden) {
      ++hidden_frames;
    } else {
      graph.nodes.push_back(branch.node);
    }
    while (!branch.paths.empty() &&
           branch.paths.back().size() > branch.node.depth) {
      Branch& child = pending.emplace_back(TakeLastChild(labels, branch));
      child.hidden = percent(child.node.weight) < min_percent;
      if (child.hidden && !branch.hidden) hidden_weight += child.node.weight;
    }
  }
  if (hidden_frames > 0) {
    graph.hidden = absl::StrFormat(
        "--minwidth %g hid %d of %d frames in the %s view, cutting short the "
        "stacks of %.3g%% of the %s",
        min_percent, hidden_frames, hidden_frames + graph.nodes.size() - 1,
        view.title, percent(hidden_weight),
        view.unit == profile::WeightUnit::kNanoseconds ? "time"
                                                       : view.UnitName());
  }
  return graph;
}

absl::Status Collapse(const Profile& profile, const Labels& labels,
                      const Profile::View& view, std::string_view source,
                      absl::FunctionRef<absl::Status(std::string_view)> write) {
  std::vector<Path> paths = PathsOf(profile, labels, view);
  uint64_t bytes = 0;
  for (const Path& path : paths) {
    for (size_t i = 0; i < path.size(); ++i)
      bytes += labels.text(path[i].label).size();
  }
  if (bytes > kMaxCollapsedBytes) {
    return PastLimit(source, absl::StrCat("its collapsed stacks take over ",
                                          kMaxCollapsedBytes >> 30, " GiB"));
  }
  std::ranges::sort(paths, &Path::LineBefore);
  constexpr size_t kPiece = size_t{1} << 20;
  std::string text;
  for (auto path = paths.begin(); path != paths.end();) {
    const Path& first = *path;
    for (size_t i = 0; i < first.size(); ++i) {
      absl::StrAppend(&text, i > 0 ? ";" : "", labels.text(first[i].label));
      if (text.size() >= kPiece)
        JFRW_RETURN_IF_ERROR(write(std::exchange(text, {})));
    }
    // Stacks that differ only in their frames' types share a line.
    uint64_t weight = 0;
    for (; path != paths.end() && !(first < *path) && !(*path < first); ++path)
      weight += path->weight();
    absl::StrAppend(&text, " ", weight, "\n");
  }
  return write(text);
}

}  // namespace jfrw::cli
