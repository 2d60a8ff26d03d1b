#include "tools/cli/report/view_tables.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_replace.h"
#include "profile/views.h"
#include "tools/cli/report/code_tables.h"
#include "tools/cli/report/memory_tables.h"
#include "tools/cli/report/thread_tables.h"
#include "tools/cli/report/wall_tables.h"

namespace jfrw::cli::report {
namespace {

using profile::Activity;
using profile::Breakdown;
using profile::Profile;
using View = Profile::View;

class TableMaker {
 public:
  TableMaker(const BusyPart& busy, const CodeIndex& index,
             const profile::ThreadPools& pools, size_t top)
      : profile_(index.profile()),
        busy_(busy),
        scale_(busy.scale()),
        index_(index),
        pools_(pools),
        top_(top) {}

  // Its heading is left empty.
  Table Make(Breakdown rows) const {
    const Profile::Totals& totals = busy_.totals();
    switch (rows) {
      case Breakdown::kLeafMethod:
        return Of("self",
                  LeafRows(index_, totals.by_stack, false, scale_, top_));
      case Breakdown::kRunningLeafMethod:
        return Of("self", LeafRows(index_, StacksOf(Activity::kRunning), false,
                                   scale_, top_));
      case Breakdown::kAnyMethod: {
        Table table =
            Of("total", TotalRows(index_, totals.by_stack, scale_, top_));
        for (const auto& [stack, weight] : totals.by_stack) {
          if (profile_.stacks[stack].truncated) table.truncated += weight;
        }
        return table;
      }
      case Breakdown::kThread:
        return Of("threads",
                  PoolRows(profile_, pools_, totals.by_thread, scale_, top_,
                           std::max(kDetails, top_ / 5)));
      case Breakdown::kGroup:
        return scale_.memory == Scale::Memory::kNo
                   ? Of("reasons", HeaviestNames(profile_, ByGroup(), scale_,
                                                 top_, "reason"))
                   : Of("classes", HeaviestNames(profile_, ByGroup(), scale_,
                                                 top_, "class"));
      case Breakdown::kGroupWithOwnersAndWaiters:
        return Of("locks", Locks());
      case Breakdown::kActivity: {
        const Scale all = Scale::Of(profile_, busy_.view());
        return {.id = "activities",
                .scale = all,
                .rows = ActivityRows(profile_, pools_, busy_.view(), all)};
      }
      case Breakdown::kWaitSite:
        return Of("waits", WaitSiteRows(index_, StacksOf(Activity::kWaiting),
                                        scale_, top_));
      case Breakdown::kAllocationSite:
      case Breakdown::kNativeAllocationSite:
        return Of("sites", AllocationSiteRows(
                               index_, rows == Breakdown::kNativeAllocationSite,
                               totals.by_stack, scale_, top_));
    }
    return {};
  }

  void AddProcessTables(std::vector<Table>& tables) const {
    if (profile_.processes.size() <= 1) return;
    Profile::Weights by_program;
    Profile::Weights by_process;
    for (const auto& [process, weights] : busy_.totals().by_process) {
      for (const auto& [stack, weight] : weights) by_process[process] += weight;
      by_program[profile_.processes[process].program] += by_process[process];
    }
    const std::string& title = busy_.view().title;
    tables.push_back(
        {"programs", title + ", by program", scale_,
         HeaviestNames(profile_, by_program, scale_, top_, "program")});
    tables.push_back({"processes", title + ", by process", scale_,
                      ProcessRows(profile_, by_process, scale_, top_)});
  }

 private:
  Table Of(std::string_view id, Rows rows) const {
    return {.id = id, .scale = scale_, .rows = std::move(rows)};
  }

  const Profile::Weights& StacksOf(Activity activity) const {
    const auto& parts = busy_.view().by_activity;
    const auto part = parts.find(activity);
    return part == parts.end() ? no_stacks_ : part->second.by_stack;
  }

  Profile::Weights ByGroup() const {
    Profile::Weights weights;
    for (const auto& [name, group] : busy_.totals().by_group)
      weights[name] = group.total;
    return weights;
  }

  Rows Locks() const {
    return Heaviest(
        ByGroup(), scale_, top_,
        [&](Profile::Name a, Profile::Name b) {
          return profile_.names[a] < profile_.names[b];
        },
        [&](Profile::Name name) {
          const Profile::Group& group = busy_.totals().by_group.at(name);
          Row row{.label = profile_.names[name],
                  .names = {{"class", profile_.names[name]}}};
          AddDetails(
              row, "held by",
              PoolRows(profile_, pools_, group.by_owner, scale_, kDetails, 0));
          AddDetails(row, "wanted in",
                     LeafRows(index_, group.by_stack, true, scale_, kDetails));
          return row;
        });
  }

  const Profile& profile_;
  const BusyPart& busy_;
  const Scale& scale_;
  const CodeIndex& index_;
  const profile::ThreadPools& pools_;
  const size_t top_;
  const Profile::Weights no_stacks_;
};

}  // namespace

BusyPart::BusyPart(const Profile& profile, const View& view)
    : view_(view), scale_(Scale::Of(profile, view)) {
  if (!view.by_activity.empty())
    part_ = view.Part({Activity::kRunning, Activity::kWaiting});
  scale_.whole = totals().total;
}

ViewTables TablesOf(const BusyPart& busy, const CodeIndex& index,
                    const profile::ThreadPools& pools, size_t top) {
  const View& view = busy.view();
  const TableMaker maker(busy, index, pools, top);
  const bool is_memory = busy.scale().memory != Scale::Memory::kNo;
  std::vector<Table> tables;
  if (!is_memory) maker.AddProcessTables(tables);
  for (const profile::ReportTable& spec : view.spec->tables) {
    tables.emplace_back(maker.Make(spec.rows)).heading =
        absl::StrReplaceAll(spec.heading, {{"{title}", view.title}});
  }
  if (is_memory) maker.AddProcessTables(tables);
  std::erase_if(tables,
                [](const Table& table) { return table.rows.shown.empty(); });
  return {&view, busy.scale(), std::move(tables)};
}

std::vector<const View*> ViewsInOrder(const Profile& profile) {
  std::vector<const View*> views;
  for (const View& view : profile.views) {
    if (view.total.count == 0) continue;
    const auto whole = std::ranges::find_if(views, [&](const View* earlier) {
      return earlier->name == view.spec->remainder_of &&
             (earlier->has_raw_sizes || !view.has_raw_sizes);
    });
    views.insert(whole, &view);
  }
  return views;
}

}  // namespace jfrw::cli::report
