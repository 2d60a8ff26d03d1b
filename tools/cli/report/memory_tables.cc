#include "tools/cli/report/memory_tables.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "profile/allocation_sites.h"

namespace jfrw::cli::report {
namespace {

using profile::Profile;
using Code = CodeIndex::Code;

// The members of a profile::AllocationSite, in their order.
using Site = std::array<Code, 3>;

Site SiteIn(const CodeIndex& index, const Profile::Stack& stack,
            const profile::AllocationSite& site) {
  const auto find = [&](std::optional<uint32_t> method) {
    return method ? index.Find(stack, *method) : kNoCode;
  };
  return {find(site.method), find(site.managed), find(site.caller)};
}

// `by_allocator` is by method, and empty for native memory.
Row RowOf(const CodeIndex& index, const Site& site,
          const Profile::Weights& by_allocator, const Scale& scale) {
  const auto [code, managed, caller] = site;
  Row row = index.RowOf(code);
  const auto add = [&](const char* words, const char* key,
                       const std::string& name) {
    absl::StrAppend(&row.label, ", ", words, " ", name);
    row.names.emplace_back(key, name);
  };
  if (!by_allocator.empty()) {
    const uint32_t allocator =
        std::ranges::max_element(by_allocator, {}, [&](const auto& each) {
          return scale.Amount(each.second);
        })->first;
    const Profile& profile = index.profile();
    if (allocator != index.MethodOf(code))
      add(by_allocator.size() > 1 ? "most in" : "in", "in",
          profile.FullName(profile.methods[allocator]));
  }
  if (managed != kNoCode) add("under", "under", index.Name(managed));
  if (caller != kNoCode) add("from", "from", index.Name(caller));
  return row;
}

}  // namespace

Rows AllocationSiteRows(const CodeIndex& index, bool is_native,
                        const Profile::Weights& by_stack, const Scale& scale,
                        size_t top) {
  profile::AllocationSites finder(index.profile());
  std::map<Site, profile::Weight> by_site;
  std::map<Site, Profile::Weights> allocators;
  for (const auto& [id, weight] : by_stack) {
    const Profile::Stack& stack = index.profile().stacks[id];
    Site site = {kNoCode, kNoCode, kNoCode};
    if (!stack.frames.empty()) {
      site = SiteIn(index, stack,
                    is_native ? finder.OfBlock(stack) : finder.OfObject(stack));
      if (!is_native) allocators[site][finder.AllocatorOf(stack)] += weight;
    }
    by_site[site] += weight;
  }
  return Heaviest(
      by_site, scale, top,
      [&](const Site& a, const Site& b) {
        return std::ranges::lexicographical_compare(
            a, b, [&](Code x, Code y) { return index.IsBefore(x, y); });
      },
      [&](const Site& site) {
        return RowOf(index, site, allocators[site], scale);
      });
}

}  // namespace jfrw::cli::report
