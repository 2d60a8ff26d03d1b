#include "tools/cli/flame/paths.h"

#include <algorithm>
#include <tuple>

namespace jfrw::cli {

using profile::Profile;

Paths::Paths(const Profile& profile, const Labels& labels,
             const Subject& subject, Shape shape, bool with_leaf_class)
    : profile_(profile),
      labels_(labels),
      subject_(subject),
      shape_(shape),
      with_leaf_class_(with_leaf_class),
      leaf_style_(subject.view->name == profile::kOffCpuView ? kReasonStyle
                                                             : kClassStyle) {}

uint32_t Paths::SizeOf(const Profile::Stack& stack) const {
  return stack.frames.size() + (shape_.by_thread ? 1 : 0) +
         (stack.truncated || stack.frames.empty() ? 1 : 0) +
         (with_leaf_class_ && stack.leaf_class ? 1 : 0);
}

std::vector<Path> Paths::List() const {
  const Profile::View& view = *subject_.view;
  std::vector<Path> paths;
  uint64_t room = UINT64_MAX;
  const auto add = [&](uint32_t stack, uint32_t thread, uint64_t amount) {
    const uint64_t weight = std::min(room, amount);
    room -= weight;
    if (weight > 0)
      paths.push_back({weight, stack, thread, SizeOf(profile_.stacks[stack])});
  };
  for (const Subject::Part& part : subject_.parts) {
    if (shape_.by_thread) {
      for (const Profile::Moment& moment : part.totals->moments)
        add(moment.stack, moment.thread, view.Amount(moment));
    } else {
      for (const auto& [stack, sum] : part.totals->by_stack)
        add(stack, 0, view.Amount(sum));
    }
  }
  // Equal paths are the slowest to compare by their steps, so join them here.
  const auto key = [](const Path& path) {
    return std::tuple(path.stack, path.thread);
  };
  std::ranges::sort(paths, {}, key);
  size_t kept = 0;
  for (const Path& path : paths) {
    if (kept > 0 && key(paths[kept - 1]) == key(path)) {
      paths[kept - 1].weight += path.weight;
    } else {
      paths[kept++] = path;
    }
  }
  paths.resize(kept);
  return paths;
}

}  // namespace jfrw::cli
