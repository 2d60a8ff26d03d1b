#include "tools/cli/flame/graph.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

constexpr size_t kOtherType = std::size(kFrameTypes) - 1;

struct Step {
  std::string_view name;
  size_t type = kOtherType;
};

// A stack seen from its root.
class Path {
 public:
  Path(const Profile& profile, uint32_t stack, uint64_t weight)
      : profile_(&profile), stack_(&profile.stacks[stack]), weight_(weight) {}

  uint64_t weight() const { return weight_; }
  size_t size() const {
    return stack_->frames.size() +
           (stack_->truncated || stack_->frames.empty() ? 1 : 0);
  }
  Step operator[](size_t depth) const {
    const size_t from_leaf = size() - 1 - depth;
    if (from_leaf == stack_->frames.size()) {
      return {stack_->truncated ? "[truncated]" : "[no stack]"};
    }
    const Profile::Frame& frame = profile_->frames[stack_->frames[from_leaf]];
    return {frame.name, static_cast<size_t>(frame.kind)};
  }

  bool operator<(const Path& other) const {
    for (size_t i = 0; i < std::min(size(), other.size()); ++i) {
      const std::string_view ours = (*this)[i].name;
      const std::string_view theirs = other[i].name;
      if (ours.data() != theirs.data() && ours != theirs) return ours < theirs;
    }
    return size() < other.size();
  }

 private:
  const Profile* profile_;
  const Profile::Stack* stack_;
  uint64_t weight_;
};

std::vector<Path> PathsOf(const Profile& profile, const FlameView& view) {
  std::vector<Path> paths;
  uint64_t room = UINT64_MAX;  // Keeps every sum from wrapping.
  for (const auto& [stack, sum] : (profile.*view.events).by_stack) {
    const uint64_t weight = std::min(room, view.timed ? sum.nanos : sum.count);
    room -= weight;
    if (weight > 0) paths.emplace_back(profile, stack, weight);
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
Branch TakeLastChild(Branch& parent) {
  const uint32_t index = parent.node.depth;
  Branch child{{.depth = index + 1, .name = parent.paths.back()[index].name}};
  std::array<uint64_t, std::size(kFrameTypes)> by_type{};
  size_t first = parent.paths.size();
  for (; first > 0; --first) {
    const Path& path = parent.paths[first - 1];
    if (path.size() == index || path[index].name != child.node.name) break;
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

FlameGraph MakeFlameGraph(const Profile& profile, const FlameView& view,
                          double min_percent) {
  std::vector<Path> paths = PathsOf(profile, view);
  std::sort(paths.begin(), paths.end());
  uint64_t total = 0;
  for (const Path& path : paths) total += path.weight();
  const auto percent = [&](uint64_t weight) {
    return 100 * static_cast<double>(weight) / static_cast<double>(total);
  };

  FlameGraph graph{view};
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
      Branch& child = pending.emplace_back(TakeLastChild(branch));
      child.hidden = percent(child.node.weight) < min_percent;
      if (child.hidden && !branch.hidden) hidden_weight += child.node.weight;
    }
  }
  if (hidden_frames > 0) {
    graph.hidden = absl::StrFormat(
        "--minwidth %g hid %d of %d frames in the %s view, cutting short the "
        "stacks of %.3g%% of the %s",
        min_percent, hidden_frames, hidden_frames + graph.nodes.size() - 1,
        std::string(view.name), percent(hidden_weight),
        view.timed ? "time" : "samples");
  }
  return graph;
}

std::string Collapse(const Profile& profile, const FlameView& view) {
  std::map<std::string_view, std::string> escaped;
  std::map<std::string, uint64_t> lines;
  for (const Path& path : PathsOf(profile, view)) {
    std::string line;
    for (size_t i = 0; i < path.size(); ++i) {
      const auto [name, is_new] = escaped.try_emplace(path[i].name);
      if (is_new) {
        name->second = absl::StrReplaceAll(
            Printable(name->first),
            {{";", "\\x3b"}, {"\u2028", "\\u2028"}, {"\u2029", "\\u2029"}});
      }
      absl::StrAppend(&line, i > 0 ? ";" : "", name->second);
    }
    lines[std::move(line)] += path.weight();
  }
  std::string text;
  while (!lines.empty()) {
    const auto line = lines.extract(lines.begin());
    absl::StrAppend(&text, line.key(), " ", line.mapped(), "\n");
  }
  return text;
}

}  // namespace jfrw::cli
