#include "tools/cli/report/thread_tables.h"

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "jfr_format/utf8.h"

namespace jfrw::cli::report {
namespace {

using profile::Profile;

Row RowOfThread(const Profile& profile, uint32_t index) {
  const Profile::Thread& thread = profile.threads[index];
  const std::string& name = profile.names[thread.name];
  Row row{.label = name, .names = {{"thread", name}}};
  if (thread.os_id != 0) {
    absl::StrAppend(&row.label, " (tid ", thread.os_id, ")");
    row.numbers.emplace_back("tid", thread.os_id);
  }
  return row;
}

}  // namespace

Rows ThreadRows(const Profile& profile, const Profile::Weights& by_thread,
                const Scale& scale, size_t top) {
  return Heaviest(
      by_thread, scale, top,
      [&](uint32_t a, uint32_t b) {
        const Profile::Thread& first = profile.threads[a];
        const Profile::Thread& second = profile.threads[b];
        return first.name != second.name
                   ? profile.names[first.name] < profile.names[second.name]
                   : first.os_id < second.os_id;
      },
      [&](uint32_t thread) { return RowOfThread(profile, thread); });
}

Rows PoolRows(const Profile& profile, const profile::ThreadPools& pools,
              const Profile::Weights& by_thread, const Scale& scale, size_t top,
              size_t details) {
  Profile::Weights by_pool;
  std::map<uint32_t, Profile::Weights> members;
  for (const auto& [thread, weight] : by_thread) {
    by_pool[pools.pool_of[thread]] += weight;
    members[pools.pool_of[thread]][thread] = weight;
  }
  return Heaviest(
      by_pool, scale, top,
      [&](uint32_t a, uint32_t b) {
        return pools.pools[a].name < pools.pools[b].name;
      },
      [&](uint32_t pool) {
        const std::string& name = pools.pools[pool].name;
        const Profile::Weights& threads = members[pool];
        Row row;
        if (threads.size() == 1) {
          row = RowOfThread(profile, threads.begin()->first);
        } else {
          row.label = absl::StrCat(name, " (", threads.size(), " threads)");
          AddDetails(row, "", ThreadRows(profile, threads, scale, details));
        }
        row.names.emplace_back("pool", name);
        row.numbers.emplace_back("threads", threads.size());
        return row;
      });
}

Rows ProcessRows(const Profile& profile, const Profile::Weights& by_process,
                 const Scale& scale, size_t top) {
  constexpr size_t kCommandBytes = 160;
  return Heaviest(
      by_process, scale, top,
      [&](uint32_t a, uint32_t b) {
        return std::tie(profile.processes[a].pid, a) <
               std::tie(profile.processes[b].pid, b);
      },
      [&](uint32_t index) {
        const Profile::Process& process = profile.processes[index];
        const std::string& command = profile.names[process.command];
        return Row{
            .label = absl::StrCat(process.pid, " ",
                                  format::CutUtf8(command, kCommandBytes),
                                  command.size() > kCommandBytes ? "..." : ""),
            .names = {{"command", command}},
            .numbers = {{"pid", process.pid}}};
      });
}

}  // namespace jfrw::cli::report
