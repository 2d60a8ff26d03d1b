#include "profile/process_roots.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace jfrw::profile {
namespace {

class RootAdder {
 public:
  RootAdder(Profile& profile, ProcessRoots roots)
      : profile_(profile), roots_(roots) {}

  void AddTo(Profile::Totals& view) {
    std::vector<uint32_t> roots(profile_.processes.size());
    for (const auto& [process, weights] : std::exchange(view.by_process, {})) {
      const uint32_t root = roots[process] =
          Frame(LabelOf(profile_.processes[process]));
      for (const auto& [stack, weight] : weights) {
        Weight& rest = view.by_stack[stack];
        rest.count -= std::min(rest.count, weight.count);
        rest.nanos -= std::min(rest.nanos, weight.nanos);
        rest.bytes -= std::min(rest.bytes, weight.bytes);
        rest.age_sum -= weight.age_sum;
        if (rest.count == 0) view.by_stack.erase(stack);
        view.by_stack[Stack(stack, root)] += weight;
      }
    }
    for (Profile::Moment& moment : view.moments) {
      if (moment.process >= roots.size()) continue;
      const auto rooted =
          stacks_.find(std::pair(moment.stack, roots[moment.process]));
      if (rooted != stacks_.end()) moment.stack = rooted->second;
    }
  }

 private:
  std::string LabelOf(const Profile::Process& process) const {
    return roots_ == ProcessRoots::kProgram
               ? absl::StrCat("[", profile_.names[process.program], "]")
               : absl::StrCat("[", process.pid, " ",
                              profile_.names[process.command], "]");
  }

  uint32_t Frame(const std::string& label) {
    const auto [entry, added] =
        frames_.try_emplace(label, profile_.frames.size());
    if (added) {
      profile_.frames.push_back({static_cast<uint32_t>(profile_.methods.size()),
                                 Profile::FrameKind::kNativeCode});
      profile_.methods.push_back(
          {.name = static_cast<Profile::Name>(profile_.names.size())});
      profile_.names.push_back(label);
    }
    return entry->second;
  }

  uint32_t Stack(uint32_t index, uint32_t root) {
    const auto [entry, added] =
        stacks_.try_emplace({index, root}, profile_.stacks.size());
    if (added) {
      Profile::Stack stack = profile_.stacks[index];
      if (std::exchange(stack.truncated, false)) {
        stack.frames.push_back(Frame("[truncated]"));
      } else if (stack.frames.empty()) {
        stack.frames.push_back(Frame("[no stack]"));
      }
      stack.frames.push_back(root);
      profile_.stacks.push_back(std::move(stack));
    }
    return entry->second;
  }

  Profile& profile_;
  const ProcessRoots roots_;
  absl::flat_hash_map<std::string, uint32_t> frames_;  // By label.
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint32_t> stacks_;
};

}  // namespace

void AddProcessRoots(Profile& profile, ProcessRoots roots) {
  if (roots == ProcessRoots::kNone || profile.processes.size() < 2) return;
  RootAdder adder(profile, roots);
  for (Profile::View& view : profile.views) {
    adder.AddTo(view);
    for (auto& [activity, part] : view.by_activity) adder.AddTo(part);
  }
}

}  // namespace jfrw::profile
