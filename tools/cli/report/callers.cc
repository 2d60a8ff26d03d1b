#include "tools/cli/report/callers.h"

#include <algorithm>
#include <deque>
#include <map>
#include <queue>
#include <span>
#include <utility>

namespace jfrw::cli::report {
namespace {

using profile::Profile;
using profile::Weight;
using Branch = CallerTree::Branch;
using Code = CodeIndex::Code;

// These sort after all real code.
constexpr Code kRoot = kNoCode;
constexpr Code kTruncated = kNoCode - 1;

struct Path {
  std::span<const uint32_t> callers;  // Those still to visit, innermost first.
  bool is_truncated = false;
  const Weight* weight = nullptr;
};

struct Node {
  Code code = kRoot;
  Branch branch;
  std::vector<Path> paths;
  std::vector<Node*> children;  // Heaviest first.
  bool is_shown = false;
};

// Grows the tree heaviest branch first, so that only what is shown is built.
class TreeBuilder {
 public:
  TreeBuilder(const CodeIndex& index, const Scale& scale)
      : index_(index), scale_(scale) {}

  std::vector<Branch> Build(std::vector<Path> paths, size_t limit) {
    Node root{.paths = std::move(paths)};
    const auto is_later = [this](const Node* a, const Node* b) {
      return IsBefore(b, a);
    };
    std::priority_queue<Node*, std::vector<Node*>, decltype(is_later)> waiting(
        is_later);
    Split(root);
    for (Node* const child : root.children) waiting.push(child);
    for (; limit > 0 && !waiting.empty(); --limit) {
      Node& node = *waiting.top();
      waiting.pop();
      node.is_shown = true;
      if (node.code >= kTruncated) continue;
      FollowOnlyCallers(node);
      Split(node);
      // A chain that ends at the thread's first frame needs no row to say so.
      if (node.children.size() == 1 && node.children[0]->code == kRoot)
        node.children.clear();
      for (Node* const child : node.children) waiting.push(child);
    }
    return Flatten(root);
  }

 private:
  Code Next(const Path& path) const {
    if (path.callers.empty()) return path.is_truncated ? kTruncated : kRoot;
    return index_.OfFrame(path.callers[0]);
  }

  bool IsBefore(const Node* a, const Node* b) const {
    const uint64_t of_a = scale_.Amount(a->branch.weight);
    const uint64_t of_b = scale_.Amount(b->branch.weight);
    if (of_a != of_b) return of_a > of_b;
    if (a->branch.depth != b->branch.depth)
      return a->branch.depth < b->branch.depth;
    return std::max(a->code, b->code) >= kTruncated
               ? a->code < b->code
               : index_.IsBefore(a->code, b->code);
  }

  void FollowOnlyCallers(Node& node) const {
    while (true) {
      const Code code = Next(node.paths[0]);
      if (code >= kTruncated ||
          std::ranges::any_of(
              node.paths, [&](const Path& path) { return Next(path) != code; }))
        return;
      node.branch.frames.push_back(code);
      for (Path& path : node.paths) path.callers = path.callers.subspan(1);
    }
  }

  void Split(Node& node) {
    std::map<Code, Node*> by_code;
    for (const Path& path : std::exchange(node.paths, {})) {
      const Code code = Next(path);
      Node*& child = by_code[code];
      if (child == nullptr) {
        child = node.children.emplace_back(&nodes_.emplace_back(Node{code}));
        child->branch.depth = node.code == kRoot ? 0 : node.branch.depth + 1;
        if (code >= kTruncated)
          child->branch.kind =
              code == kRoot ? Branch::Kind::kRoot : Branch::Kind::kTruncated;
      }
      child->branch.weight += *path.weight;
      child->paths.push_back(path);
    }
    std::ranges::sort(node.children, [this](const Node* a, const Node* b) {
      return IsBefore(a, b);
    });
  }

  // Without recursion, since the tree can be as deep as a stack.
  std::vector<Branch> Flatten(Node& root) {
    std::vector<Branch> branches;
    std::vector<Node*> pending = {&root};
    while (!pending.empty()) {
      Node& node = *pending.back();
      pending.pop_back();
      if (&node != &root) branches.push_back(std::move(node.branch));
      Branch rest{.kind = Branch::Kind::kMore};
      for (const Node* const child : node.children) {
        if (child->is_shown) continue;
        rest.depth = child->branch.depth;
        rest.weight += child->branch.weight;
        ++rest.more;
      }
      if (rest.more > 0)
        pending.push_back(&nodes_.emplace_back(Node{.branch = rest}));
      for (size_t i = node.children.size(); i-- > 0;) {
        if (node.children[i]->is_shown) pending.push_back(node.children[i]);
      }
    }
    return branches;
  }

  const CodeIndex& index_;
  const Scale& scale_;
  std::deque<Node> nodes_;
};

}  // namespace

CallerTree CallerTree::Of(const CodeIndex& index,
                          const Profile::Weights& by_stack,
                          const std::vector<bool>& methods, const Scale& scale,
                          size_t limit) {
  const Profile& profile = index.profile();
  const auto is_wanted = [&](uint32_t frame) {
    return methods[profile.frames[frame].method];
  };
  CallerTree tree;
  std::vector<Path> paths;
  for (const auto& [id, weight] : by_stack) {
    const Profile::Stack& stack = profile.stacks[id];
    const auto call =
        std::find_if(stack.frames.rbegin(), stack.frames.rend(), is_wanted);
    if (call == stack.frames.rend()) continue;
    tree.total += weight;
    if (is_wanted(stack.frames[0])) tree.self += weight;
    paths.push_back(
        {{call.base(), stack.frames.end()}, stack.truncated, &weight});
  }
  tree.branches = TreeBuilder(index, scale).Build(std::move(paths), limit);
  return tree;
}

}  // namespace jfrw::cli::report
