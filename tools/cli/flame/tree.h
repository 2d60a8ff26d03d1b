#ifndef JFRW_TOOLS_CLI_FLAME_TREE_H_
#define JFRW_TOOLS_CLI_FLAME_TREE_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "tools/cli/flame/paths.h"

namespace jfrw::cli {

struct TreeNode {
  uint32_t depth = 0;  // The root's is 0, and it has no label.
  uint32_t label = 0;
  uint8_t style = kOtherStyle;  // The one that weighs most here.
  uint64_t left = 0;            // The weight to the left of it.
  uint64_t weight = 0;
};

// Merges `list` by labels without storing the tree. It visits the root first,
// and each node before its children and the nodes to its right.
//
// It leaves out nodes narrower than `min_percent` of the whole, and returns a
// sentence on those, if there are any. It reorders `list`, and sets each `mark`
// to the path's last visited node, as a number in the order of the visits.
std::string WalkTree(const Paths& paths, std::span<Path> list,
                     double min_percent,
                     absl::FunctionRef<void(const TreeNode&)> visit);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_TREE_H_
