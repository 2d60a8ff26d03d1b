#include "tools/cli/diff/blame.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace jfrw::cli::diff {
namespace {

using Owner = Samples::Owner;

constexpr double kMost = 0.75;

// A stack's part of a change. The parts add up to 1.
struct Part {
  const Samples::Stack* stack = nullptr;
  double change = 0;
  double size = 0;
};

template <typename Key>
std::pair<Key, double> Largest(const std::map<Key, double>& sums) {
  return *std::ranges::max_element(
      sums, {}, [](const auto& entry) { return entry.second; });
}

uint32_t DeepestFrame(const Samples& samples, const std::vector<Part>& parts) {
  struct Sum {
    double change = 0;
    double size = 0;
    double height = 0;  // Above the leaf, times `size`.
    const Part* last = nullptr;
  };
  absl::flat_hash_map<uint32_t, Sum> sums;
  for (const Part& part : parts) {
    double height = 0;
    for (const uint32_t frame :
         std::span(part.stack->frames).subspan(part.stack->has_class ? 1 : 0)) {
      Sum& sum = sums[frame];
      ++height;
      if (std::exchange(sum.last, &part) == &part) continue;
      sum.change += part.change;
      sum.size += part.size;
      sum.height += part.size * height;
    }
  }
  const auto rank = [&](const auto& entry) {
    const auto& [frame, sum] = entry;
    const bool has_name = !samples.frames[frame].name.starts_with('[');
    return std::tuple(std::min(sum.change, kMost), has_name,
                      -sum.height / sum.size, frame);
  };
  return std::ranges::max_element(sums, {}, rank)->first;
}

std::optional<uint32_t> MainClass(const std::vector<Part>& parts) {
  std::map<uint32_t, double> sums;
  for (const Part& part : parts) {
    if (part.stack->has_class) sums[part.stack->frames[0]] += part.change;
  }
  if (sums.empty() || Largest(sums).second < kMost) return std::nullopt;
  return Largest(sums).first;
}

}  // namespace

Blame BlameFor(const Samples& samples,
               const std::vector<BySide<double>>& values,
               const std::vector<uint32_t>& stacks) {
  double whole = 0;
  for (const uint32_t stack : stacks)
    whole += values[stack][kAfter] - values[stack][kBefore];
  std::vector<Part> parts;
  parts.reserve(stacks.size());
  for (const uint32_t stack : stacks) {
    const auto [before, after] = values[stack];
    parts.push_back({&samples.stacks[stack],
                     whole == 0 ? 0 : (after - before) / whole,
                     before + after});
  }
  Blame blame{DeepestFrame(samples, parts), MainClass(parts)};

  std::map<uint32_t, double> by_caller;
  std::map<uint32_t, std::map<uint32_t, double>> calls;  // By caller.
  double of_frame = 0;
  for (const Part& part : parts) {
    const std::vector<uint32_t>& frames = part.stack->frames;
    const auto found = std::ranges::find(frames, blame.frame);
    if (found == frames.end()) continue;
    of_frame += part.change;
    const auto owner = [&](uint32_t frame) {
      return frame == blame.frame ? Owner::kNone : samples.frames[frame].owner;
    };
    const auto caller =
        std::ranges::max_element(found, frames.end(), {}, owner);
    const Owner least =
        std::max(samples.frames[blame.frame].owner, Owner::kLibrary);
    if (owner(*caller) < least) continue;
    by_caller[*caller] += part.change;
    calls[*caller][caller[-1]] += part.change;
  }
  if (by_caller.empty()) return blame;
  const auto [caller, of_caller] = Largest(by_caller);
  if (of_caller <= 0) return blame;
  blame.caller = caller;
  blame.has_other_callers = of_caller < kMost * of_frame;
  const auto [call, of_call] = Largest(calls[caller]);
  if (call != blame.frame && of_call >= kMost * of_caller) blame.call = call;
  return blame;
}

}  // namespace jfrw::cli::diff
