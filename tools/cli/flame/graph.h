// Merges the stacks of a profile's view by the names of their frames.
#ifndef JFRW_TOOLS_CLI_FLAME_GRAPH_H_
#define JFRW_TOOLS_CLI_FLAME_GRAPH_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "profile/profile.h"

namespace jfrw::cli {

// The names of a profile's frames as they are drawn. Equal names have equal
// ranks, and ranks are in the order of the names.
class Labels {
 public:
  // With `for_collapsed`, escapes what would end a frame or a line. Refuses a
  // profile whose names are too long in all, for the file `source`.
  static absl::StatusOr<Labels> Of(const profile::Profile& profile,
                                   bool for_collapsed, std::string_view source);

  std::string_view text(uint32_t rank) const { return texts_[rank]; }
  uint32_t OfMethod(uint32_t method) const { return ranks_[method]; }
  // Of the frame that we add at the root of a stack that lacks one.
  uint32_t OfMissingRoot(const profile::Profile::Stack& stack) const {
    return ranks_[ranks_.size() - (stack.truncated ? 2 : 1)];
  }

 private:
  std::vector<std::string> texts_;  // By rank.
  std::vector<uint32_t> ranks_;     // By method, and then the two that we add.
};

struct FlameGraph {
  struct Node {
    uint32_t depth = 0;
    std::string_view name;  // Lives as long as the labels.
    std::string_view type;  // The one of kFrameTypes that weighs most here.
    uint64_t left = 0;      // The weight to the left of it.
    uint64_t weight = 0;
  };

  const profile::Profile::View* view = nullptr;
  // The root first, and each node before its children and those to its right.
  std::vector<Node> nodes;
  std::string hidden;  // A sentence on what was left out, if anything was.
};

// By Profile::FrameKind, then for a leaf class and for other frames that we
// add.
inline constexpr std::string_view kFrameTypes[] = {
    "Interpreted", "Compiled", "Inlined", "Native method",
    "Native code", "Kernel",   "Class",   "Other"};

// Leaves out frames narrower than `min_percent` of the whole.
FlameGraph MakeFlameGraph(const profile::Profile& profile, const Labels& labels,
                          const profile::Profile::View& view,
                          double min_percent);

// A line "root;...;leaf WEIGHT" for each distinct stack, in order. Refuses
// to write more than a limit, for the file `source`.
absl::Status Collapse(const profile::Profile& profile, const Labels& labels,
                      const profile::Profile::View& view,
                      std::string_view source,
                      absl::FunctionRef<absl::Status(std::string_view)> write);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_GRAPH_H_
