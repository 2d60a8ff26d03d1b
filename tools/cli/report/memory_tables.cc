#include "tools/cli/report/memory_tables.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "profile/allocation_sites.h"

namespace jfrw::cli {
namespace {

using profile::AllocationSite;
using profile::Profile;
using profile::Weight;

struct SiteSums {
  Weight total;
  Profile::Weights by_allocator;  // By method. Empty for native memory.
};
// The key is nothing for events without a stack.
using Sites = std::map<std::optional<AllocationSite>, SiteSums>;

std::string TextOf(const Profile& profile, const Sites::value_type& row,
                   const Scale& scale) {
  const auto& [site, sums] = row;
  if (!site) return "[no stack]";
  const auto name = [&](uint32_t method) {
    return profile.FullName(profile.methods[method]);
  };
  std::string text = name(site->method);
  if (!sums.by_allocator.empty()) {
    const auto& [allocator, weight] = *std::ranges::max_element(
        sums.by_allocator, {},
        [&](const auto& each) { return scale.Of(each.second); });
    if (allocator != site->method) {
      absl::StrAppend(&text,
                      sums.by_allocator.size() > 1 ? ", most in " : ", in ",
                      name(allocator));
    }
  }
  if (site->managed) absl::StrAppend(&text, ", under ", name(*site->managed));
  if (site->caller) absl::StrAppend(&text, ", from ", name(*site->caller));
  return text;
}

}  // namespace

Scale MemoryScale(const Profile& profile, const Profile::View& view) {
  return {.by = view.unit == profile::WeightUnit::kBytes ? &Weight::bytes
                                                         : &Weight::count,
          .whole = view.total,
          .memory = view.spec->remainder_of.empty() ? Scale::Memory::kWithRate
                                                    : Scale::Memory::kWithAge,
          .recorded_nanos =
              static_cast<uint64_t>(profile.end_nanos - profile.start_nanos)};
}

void MemorySummary(const Profile::View& view, const Scale& scale, Tables& out) {
  const uint64_t bytes = view.total.bytes;
  std::string total = bytes == 0 ? "" : FormatBytes(bytes) + " ";
  if (bytes > 0 && scale.memory == Scale::Memory::kWithRate &&
      scale.recorded_nanos > 0)
    absl::StrAppend(&total, "at ", FormatRate(bytes, scale.recorded_nanos),
                    " ");
  out.Heading(absl::StrCat(view.title, ": ", total, "in ", view.total.count,
                           view.total.count == 1 ? " event of " : " events of ",
                           absl::StrJoin(view.events, " and ")));
  for (const std::string& note : view.notes) out.Line("Note: " + note);
}

void AllocationSiteRows(const Profile& profile, profile::Breakdown rows,
                        const Profile::Weights& by_stack, const Scale& scale,
                        size_t top, Tables& out) {
  profile::AllocationSites finder(profile);
  Sites sites;
  for (const auto& [index, weight] : by_stack) {
    const Profile::Stack& stack = profile.stacks[index];
    if (stack.frames.empty()) {
      sites[std::nullopt].total += weight;
    } else if (rows == profile::Breakdown::kNativeAllocationSite) {
      sites[finder.OfBlock(stack)].total += weight;
    } else {
      SiteSums& sums = sites[finder.OfObject(stack)];
      sums.total += weight;
      sums.by_allocator[finder.AllocatorOf(stack)] += weight;
    }
  }
  std::vector<const Sites::value_type*> ranked;
  ranked.reserve(sites.size());
  for (const auto& row : sites) ranked.push_back(&row);
  std::ranges::stable_sort(ranked, std::greater(), [&](const auto* row) {
    return scale.Of(row->second.total);
  });
  for (size_t i = 0; i < std::min(top, ranked.size()); ++i)
    out.Share(ranked[i]->second.total, scale,
              TextOf(profile, *ranked[i], scale));
  out.More(ranked.size(), top);
}

}  // namespace jfrw::cli
