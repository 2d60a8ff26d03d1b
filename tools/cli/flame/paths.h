#ifndef JFRW_TOOLS_CLI_FLAME_PATHS_H_
#define JFRW_TOOLS_CLI_FLAME_PATHS_H_

#include <cstdint>
#include <vector>

#include "profile/profile.h"
#include "tools/cli/flame/drawing.h"
#include "tools/cli/flame/frame_styles.h"
#include "tools/cli/flame/labels.h"

namespace jfrw::cli {

// A stack as the row of labels that an output shows. It copies no frames.
struct Path {
  uint64_t weight = 0;
  uint32_t stack = 0;
  uint32_t thread = 0;  // Only with Shape::by_thread.
  uint32_t size = 0;    // How many steps it has.
  uint32_t mark = 0;    // For WalkTree().
};

// Makes the paths of a subject, and reads their steps. The arguments must
// outlive it.
class Paths {
 public:
  struct Step {
    uint32_t label = 0;
    uint8_t style = kOtherStyle;
  };

  // Without `with_leaf_class`, a path ends at its stack's last frame.
  // Shape::by_thread needs a profile with Detail::kStacks.
  Paths(const profile::Profile& profile, const Labels& labels,
        const Subject& subject, Shape shape, bool with_leaf_class);

  // In no order. No sum of their weights wraps.
  std::vector<Path> List() const;

  Step At(const Path& path, uint32_t depth) const {
    if (shape_.by_thread && depth == 0) return {labels_.OfThread(path.thread)};
    const profile::Profile::Stack& stack = profile_.stacks[path.stack];
    uint32_t from_leaf = shape_.reversed ? depth - (shape_.by_thread ? 1 : 0)
                                         : path.size - 1 - depth;
    if (with_leaf_class_ && stack.leaf_class && from_leaf-- == 0)
      return {labels_.OfMethod(*stack.leaf_class), leaf_style_};
    if (from_leaf == stack.frames.size()) return {labels_.OfMissingRoot(stack)};
    const uint32_t frame = stack.frames[from_leaf];
    return {labels_.OfFrame(frame),
            static_cast<uint8_t>(profile_.frames[frame].kind)};
  }

  const Subject& subject() const { return subject_; }

 private:
  uint32_t SizeOf(const profile::Profile::Stack& stack) const;

  const profile::Profile& profile_;
  const Labels& labels_;
  const Subject& subject_;
  const Shape shape_;
  const bool with_leaf_class_;
  const uint8_t leaf_style_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_PATHS_H_
