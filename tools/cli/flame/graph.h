// Merges the stacks of a profile's view by the names of their frames.
#ifndef JFRW_TOOLS_CLI_FLAME_GRAPH_H_
#define JFRW_TOOLS_CLI_FLAME_GRAPH_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/cli/profile/profile.h"

namespace jfrw::cli {

struct FlameView {
  std::string_view flag;  // The value of --view.
  std::string_view name;
  Profile::View Profile::* events;
  bool timed;  // Weighs nanoseconds, not samples.
};

struct FlameGraph {
  struct Node {
    uint32_t depth = 0;
    std::string_view name;  // Lives as long as the profile.
    std::string_view type;  // The one of kFrameTypes that weighs most here.
    uint64_t left = 0;      // The weight to the left of it.
    uint64_t weight = 0;
  };

  FlameView view;
  // The root first, and each node before its children and those to its right.
  std::vector<Node> nodes;
  std::string hidden;  // A sentence on what was left out, if anything was.
};

// By Profile::FrameKind, and last for frames that we add.
inline constexpr std::string_view kFrameTypes[] = {
    "Interpreted", "Compiled", "Inlined", "Native method",
    "Native code", "Kernel",   "Other"};

// Leaves out frames narrower than `min_percent` of the whole.
FlameGraph MakeFlameGraph(const Profile& profile, const FlameView& view,
                          double min_percent);

// A line "root;...;leaf WEIGHT" for each distinct stack.
std::string Collapse(const Profile& profile, const FlameView& view);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_GRAPH_H_
