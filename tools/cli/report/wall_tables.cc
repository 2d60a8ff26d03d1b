#include "tools/cli/report/wall_tables.h"

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "profile/code_kinds.h"
#include "tools/cli/report/thread_tables.h"

namespace jfrw::cli::report {

using profile::Activity;
using profile::Profile;

Rows ActivityRows(const Profile& profile, const profile::ThreadPools& pools,
                  const Profile::View& wall, const Scale& scale) {
  Rows rows;
  for (const auto& [activity, part] : wall.by_activity) {
    if (part.total.count == 0) continue;
    const auto add = [&](const char* id, std::string label) -> Row& {
      return rows.shown.emplace_back(
          Row{part.total,
              std::move(label),
              {{"activity", id}},
              {{"threads", std::ssize(part.by_thread)}}});
    };
    const std::string apart =
        absl::StrCat(": ", CountOf(part.by_thread.size(), "thread"),
                     ", left out of the other tables");
    switch (activity) {
      case Activity::kRunning:
        add("running", "running");
        break;
      case Activity::kWaiting:
        add("waiting", "waiting");
        break;
      case Activity::kIdle:
        AddDetails(
            add("idle", "idle" + apart), "",
            PoolRows(profile, pools, part.by_thread, scale, kDetails, 0));
        break;
      case Activity::kProfiler:
        add("profiler", "jfrw's own" + apart);
        break;
    }
  }
  return rows;
}

Rows WaitSiteRows(const CodeIndex& index, const Profile::Weights& waiting,
                  const Scale& scale, size_t top) {
  using WaitSite =
      std::pair<CodeIndex::Code, CodeIndex::Code>;  // And what it calls.
  const Profile& profile = index.profile();
  profile::CodeKinds kinds(profile);
  std::map<WaitSite, profile::Weight> by_site;
  std::map<WaitSite, Profile::Weights> callers;
  for (const auto& [id, weight] : waiting) {
    const Profile::Stack& stack = profile.stacks[id];
    WaitSite key(kNoCode, kNoCode);
    if (const std::optional<profile::WaitSite> site = kinds.SiteOf(stack)) {
      key = {index.Find(stack, site->method),
             site->call ? index.Find(stack, *site->call) : kNoCode};
      if (site->caller)
        callers[key][index.Find(stack, *site->caller)] += weight;
    }
    by_site[key] += weight;
  }
  return Heaviest(
      by_site, scale, top,
      [&](WaitSite a, WaitSite b) {
        return a.first != b.first ? index.IsBefore(a.first, b.first)
                                  : index.IsBefore(a.second, b.second);
      },
      [&](WaitSite site) {
        Row row = index.RowOf(site.first);
        if (site.second != kNoCode) {
          row.label += ", in " + index.SimpleName(site.second);
          row.names.emplace_back("in", index.Name(site.second));
        }
        AddDetails(row, "from",
                   index.HeaviestOf(callers[site], scale, kDetails));
        return row;
      });
}

}  // namespace jfrw::cli::report
