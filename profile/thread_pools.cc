#include "profile/thread_pools.h"

#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace jfrw::profile {
namespace {

std::string WithoutLastNumber(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  const size_t last = name.find_last_of(kDigits);
  if (last == std::string_view::npos) return std::string(name);
  const size_t first = name.find_last_not_of(kDigits, last) + 1;
  // HotSpot's C1, C2 and G1 are names.
  const bool is_name = first == 1 && last == 1 && name.substr(2, 1) == " ";
  if (is_name) return std::string(name);
  return absl::StrCat(name.substr(0, first), "*", name.substr(last + 1));
}

}  // namespace

ThreadPools ThreadPools::Of(const Profile& profile) {
  ThreadPools result;
  absl::flat_hash_map<std::string, uint32_t> by_pattern;
  absl::flat_hash_map<Profile::Name, uint32_t> by_name;
  for (const Profile::Thread& thread : profile.threads) {
    const auto [known, is_new_name] = by_name.try_emplace(thread.name);
    if (is_new_name) {
      const std::string& name = profile.names[thread.name];
      const auto [pool, is_new_pool] =
          by_pattern.try_emplace(WithoutLastNumber(name), result.pools.size());
      known->second = pool->second;
      if (is_new_pool) {
        result.pools.push_back({name});
      } else {
        result.pools[pool->second].name = pool->first;
      }
    }
    result.pools[known->second].threads.push_back(result.pool_of.size());
    result.pool_of.push_back(known->second);
  }
  return result;
}

}  // namespace jfrw::profile
