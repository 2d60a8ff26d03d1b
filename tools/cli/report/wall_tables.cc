#include "tools/cli/report/wall_tables.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "profile/code_kinds.h"

namespace jfrw::cli {
namespace {

using profile::Activity;
using profile::Profile;
using profile::WaitSite;
using profile::Weight;

constexpr size_t kDetails = 3;

std::string CountOfThreads(size_t count) {
  return absl::StrCat(count, count == 1 ? " thread" : " threads");
}

// Threads whose names differ only in their last number are one pool.
std::string PoolOf(std::string_view name) {
  constexpr size_t kMaxBytes = 1024;
  name = name.substr(0, kMaxBytes);
  const size_t stem = name.find_last_not_of("0123456789") + 1;
  return absl::StrCat(name.substr(0, stem), stem < name.size() ? "*" : "");
}

void IdlePools(const Profile& profile, const Profile::Weights& by_thread,
               const Scale& scale, Tables& out) {
  struct Pool {
    Weight weight;
    size_t threads = 0;
    std::string_view last_name;
  };
  std::map<std::string, Pool> pools;
  for (const auto& [thread, weight] : by_thread) {
    const std::string& name = profile.names[profile.threads[thread].name];
    Pool& pool = pools[PoolOf(name)];
    pool.weight += weight;
    ++pool.threads;
    pool.last_name = name;
  }
  std::deque<std::string> labels;
  std::vector<Row> rows;
  for (const auto& [name, pool] : pools) {
    rows.push_back({pool.weight, profile.names[0], pool.last_name});
    if (pool.threads > 1) {
      rows.back().name = labels.emplace_back(
          absl::StrCat(name, " (", CountOfThreads(pool.threads), ")"));
    }
  }
  out.Heaviest(std::move(rows), scale, kDetails, "  ");
}

// "Semaphore.acquire", without the package.
std::string SimpleName(const Profile& profile, uint32_t method) {
  Row row = Row::OfMethod(profile, method, {});
  row.class_name.remove_prefix(row.class_name.rfind('.') + 1);
  return row.Text();
}

}  // namespace

void ActivityRows(const Profile& profile, const Profile::View& wall,
                  const Scale& scale, Tables& out) {
  for (const auto& [activity, part] : wall.by_activity) {
    if (part.total.count == 0) continue;
    const std::string apart =
        absl::StrCat(": ", CountOfThreads(part.by_thread.size()),
                     ", left out of the other tables");
    switch (activity) {
      case Activity::kRunning:
        out.Share(part.total, scale, "running");
        break;
      case Activity::kWaiting:
        out.Share(part.total, scale, "waiting");
        break;
      case Activity::kIdle:
        out.Share(part.total, scale, "idle" + apart);
        IdlePools(profile, part.by_thread, scale, out);
        break;
      case Activity::kProfiler:
        out.Share(part.total, scale, "jfrw's own" + apart);
        break;
    }
  }
}

void WaitSiteRows(const Profile& profile, const Profile::Weights& waiting,
                  const Scale& scale, size_t top, Tables& out) {
  struct Sums {
    Weight total;
    Profile::Weights by_caller;
  };
  using Entry = std::pair<std::optional<WaitSite>, Sums>;
  profile::CodeKinds kinds(profile);
  std::map<std::optional<WaitSite>, Sums> by_site;
  for (const auto& [stack, weight] : waiting) {
    std::optional<WaitSite> site = kinds.SiteOf(profile.stacks[stack]);
    const std::optional<uint32_t> caller =
        site ? std::exchange(site->caller, std::nullopt) : std::nullopt;
    Sums& sums = by_site[site];
    sums.total += weight;
    if (caller) sums.by_caller[*caller] += weight;
  }
  std::vector<Entry> sites(by_site.begin(), by_site.end());
  std::ranges::stable_sort(sites, std::greater(), [&](const Entry& entry) {
    return scale.Of(entry.second.total);
  });
  for (size_t i = 0; i < std::min(top, sites.size()); ++i) {
    const auto& [site, sums] = sites[i];
    std::string text = "[no stack]";
    if (site) {
      text = profile.FullName(profile.methods[site->method]);
      if (site->call) text += ", in " + SimpleName(profile, *site->call);
    }
    out.Share(sums.total, scale, text);
    std::vector<Row> callers;
    callers.reserve(sums.by_caller.size());
    for (const auto& [method, weight] : sums.by_caller)
      callers.push_back(Row::OfMethod(profile, method, weight));
    out.Heaviest(std::move(callers), scale, kDetails, "  from ");
  }
  out.More(sites.size(), top);
}

}  // namespace jfrw::cli
