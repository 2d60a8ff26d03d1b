// What to draw, and how.
#ifndef JFRW_TOOLS_CLI_FLAME_DRAWING_H_
#define JFRW_TOOLS_CLI_FLAME_DRAWING_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace jfrw::cli {

// The events that one graph shows: a view, or some activities of the wall
// clock. It points into a Profile.
struct Subject {
  struct Part {
    std::string_view title;  // Empty unless it is also worth a graph alone.
    const profile::Profile::Totals* totals = nullptr;
  };

  static Subject Whole(const profile::Profile::View& view);

  // What is drawn for a view. Idle threads would bury the rest of the wall
  // clock, so they are a subject of their own.
  static std::vector<Subject> DrawnFor(const profile::Profile::View& view);

  const profile::Profile::View* view = nullptr;
  std::string_view title;
  std::vector<Part> parts;
};

// How stacks are arranged.
struct Shape {
  bool reversed = false;   // From the leaf.
  bool by_thread = false;  // Each starts with its thread, even if reversed.
};

// What the user chose for a page or a picture.
struct DrawOptions {
  std::string title;
  Shape shape;
  double min_percent = 0;  // Narrower frames are left out.
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_DRAWING_H_
