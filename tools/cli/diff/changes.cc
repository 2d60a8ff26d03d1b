#include "tools/cli/diff/changes.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace jfrw::cli::diff {
namespace {

using Stacks = std::vector<uint32_t>;  // Sorted indexes of Samples::stacks.

// The ways to group stacks.
enum class Kind : uint8_t {
  kFrame,  // Those that have a frame anywhere.
  kSite,   // Those with one Samples::Stack::site.
  kCall,   // Those of a site that call one method from it, or none.
};

// A set of stacks that may turn out to be a change.
struct Group {
  double change() const { return values[kAfter] - values[kBefore]; }
  // It favours a large change, and a group that holds little else.
  double Score() const {
    const double size = values[kBefore] + values[kAfter];
    return std::pow(std::abs(change()), 3) / (size * size);
  }

  Kind kind = Kind::kFrame;
  Stacks stacks;
  BySide<double> values{};   // Of the stacks that no change has taken.
  bool is_rejected = false;  // Until it loses a stack.
};

// Takes the best group that exceeds the noise, removes its stacks from all
// others, and repeats. So the callers and callees of a change are no changes.
class Finder {
 public:
  Finder(const Samples& samples, const Scale& scale)
      : samples_(samples), is_taken_(samples.stacks.size()) {
    absl::flat_hash_map<std::tuple<Kind, uint32_t, uint32_t>, uint32_t> ids;
    for (uint32_t i = 0; i < samples.stacks.size(); ++i) {
      const Samples::Stack& stack = samples.stacks[i];
      values_.push_back(scale.Values(samples, stack));
      std::vector<uint32_t>& joined = groups_of_.emplace_back();
      const auto join = [&](Kind kind, uint32_t frame, uint32_t call) {
        const auto [id, added] =
            ids.try_emplace({kind, frame, call}, groups_.size());
        if (added) groups_.push_back({kind});
        Group& group = groups_[id->second];
        if (!group.stacks.empty() && group.stacks.back() == i) return;
        group.stacks.push_back(i);
        for (const Side side : kSides) group.values[side] += values_[i][side];
        joined.push_back(id->second);
      };
      const uint32_t site = stack.frames[stack.site];
      join(Kind::kSite, site, 0);
      join(Kind::kCall, site, CallOf(stack));
      for (const uint32_t frame : stack.frames) join(Kind::kFrame, frame, 0);
    }
  }

  // Groups too small ever to exceed the noise are not comparisons.
  size_t CountComparisons(const NoiseModel& model) const {
    return std::ranges::count_if(groups_, [&](const Group& group) {
      return group.values[kBefore] + group.values[kAfter] >
             model.LeastNoise({});
    });
  }

  // `per_run` is the model on the scale of whole runs.
  std::optional<Change> TakeNext(const NoiseModel& model,
                                 const NoiseModel& per_run) {
    std::vector<Group*> open;
    for (Group& group : groups_) {
      if (!group.is_rejected &&
          std::abs(group.change()) > model.LeastNoise(group.values)) {
        open.push_back(&group);
      }
    }
    std::ranges::stable_sort(open, std::greater(), &Group::Score);
    for (Group* const group : open) {
      group->is_rejected = true;
      Change change{Remaining(*group)};
      change.difference = model.Measure(change.stacks);
      if (!change.difference.exceeds_noise()) continue;
      // What happens once does not grow with the run's length or its load.
      if (IsBrief(samples_.Sum(change.stacks)) &&
          !Confirms(per_run.Measure(change.stacks), change)) {
        continue;
      }
      // Inlining, truncation and renamed callers move time between the stacks
      // of one call.
      if (std::optional<Change> net = WithOffset(model, change, Kind::kCall)) {
        if (!Confirms(net->difference, change)) continue;
        change = *std::move(net);
      }
      // One call that replaces another is one change.
      if (std::optional<Change> net = WithOffset(model, change, Kind::kSite);
          net && Confirms(net->difference, change)) {
        change = *std::move(net);
      }
      Take(change.stacks);
      change.blame = BlameFor(samples_, values_, change.stacks);
      return change;
    }
    return std::nullopt;
  }

  std::vector<Change> RemainingSites(const NoiseModel& model) const {
    std::vector<Change> changes;
    for (const Group& group : groups_) {
      if (group.kind != Kind::kSite) continue;
      Change change{Remaining(group)};
      if (change.stacks.empty()) continue;
      change.difference = model.Measure(change.stacks);
      const Samples::Stack& stack = samples_.stacks[change.stacks[0]];
      change.blame = {stack.frames[stack.site]};
      changes.push_back(std::move(change));
    }
    return changes;
  }

 private:
  static bool Confirms(const Difference& other, const Change& change) {
    return other.exceeds_noise() &&
           other.change() * change.difference.change() > 0;
  }

  // A stub of the JVM's counts as the site's own code.
  uint32_t CallOf(const Samples::Stack& stack) const {
    const uint32_t call = stack.frames[std::max(stack.site, 1U) - 1];
    return samples_.frames[call].owner == Samples::Owner::kNone
               ? stack.frames[stack.site]
               : call;
  }

  Stacks Remaining(const Group& group) const {
    Stacks stacks = group.stacks;
    std::erase_if(stacks, [&](uint32_t stack) { return is_taken_[stack]; });
    return stacks;
  }

  // `change` with the other stacks of its sites or calls, if those clearly
  // changed the other way, or undo half of it.
  std::optional<Change> WithOffset(const NoiseModel& model,
                                   const Change& change, Kind kind) const {
    // A group that the change hardly touches would add only noise.
    constexpr double kLeastPart = 0.1;
    constexpr double kStandardErrors = 2;
    std::map<uint32_t, double> parts;
    for (const uint32_t stack : change.stacks) {
      parts[groups_of_[stack][kind == Kind::kSite ? 0 : 1]] +=
          values_[stack][kBefore] + values_[stack][kAfter];
    }
    Stacks others;
    for (const auto& [id, size] : parts) {
      const Group& group = groups_[id];
      if (size < kLeastPart * (group.values[kBefore] + group.values[kAfter]))
        continue;
      for (const uint32_t stack : Remaining(group)) {
        if (!std::ranges::binary_search(change.stacks, stack))
          others.push_back(stack);
      }
    }
    const Difference offset = model.Measure(others);
    const double undone = -offset.change() / change.difference.change();
    const bool is_clear =
        std::abs(offset.change()) > kStandardErrors * offset.sampling_error;
    if (undone <= 0 || (!is_clear && undone < 0.5)) return std::nullopt;
    others.insert(others.end(), change.stacks.begin(), change.stacks.end());
    std::ranges::sort(others);
    const Difference net = model.Measure(others);
    return Change{std::move(others), net};
  }

  void Take(const Stacks& stacks) {
    for (const uint32_t stack : stacks) {
      is_taken_[stack] = true;
      for (const uint32_t id : groups_of_[stack]) {
        groups_[id].is_rejected = false;
        for (const Side side : kSides)
          groups_[id].values[side] -= values_[stack][side];
      }
    }
  }

  const Samples& samples_;
  std::vector<Group> groups_;
  // These are by stack. Its groups start with its site and its call.
  std::vector<BySide<double>> values_;
  std::vector<std::vector<uint32_t>> groups_of_;
  std::vector<bool> is_taken_;
};

void Rank(std::vector<Change>& changes) {
  std::ranges::stable_sort(changes, std::greater(), [](const Change& change) {
    return std::abs(change.difference.change());
  });
}

}  // namespace

Changes Changes::Find(const Samples& samples, const Scale& scale,
                      double drift) {
  Finder finder(samples, scale);
  const size_t comparisons =
      finder.CountComparisons(NoiseModel(samples, scale, drift, 1));
  const NoiseModel model(samples, scale, drift, comparisons);
  const Scale whole_runs = Scale::Of(samples, Basis::kRun);
  const NoiseModel per_run(samples, whole_runs, drift, comparisons);
  Changes changes;
  while (std::optional<Change> change = finder.TakeNext(model, per_run)) {
    const auto same =
        std::ranges::find_if(changes.beyond_noise, [&](const Change& other) {
          return other.blame == change->blame &&
                 other.difference.change() * change->difference.change() > 0;
        });
    if (same == changes.beyond_noise.end()) {
      changes.beyond_noise.push_back(*std::move(change));
      continue;
    }
    same->stacks.insert(same->stacks.end(), change->stacks.begin(),
                        change->stacks.end());
    same->difference = model.Measure(same->stacks);
  }
  changes.within_noise = finder.RemainingSites(model);
  Rank(changes.beyond_noise);
  Rank(changes.within_noise);
  return changes;
}

}  // namespace jfrw::cli::diff
