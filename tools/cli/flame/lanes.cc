#include "tools/cli/flame/lanes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>

namespace jfrw::cli {
namespace {

using profile::Activity;
using profile::Profile;
using Moment = Profile::Moment;

enum Source : uint8_t {
  kCpu,
  kWallRunning,
  kWallWaiting,
  kLock,
  kPreempted,  // These three are perf's.
  kIo,
  kAsleep,
  kSources,
};

// Time by slice, in slices.
using Series = std::vector<double>;

Source OffCpuSource(const Profile& profile, const Moment& moment) {
  const std::optional<uint32_t> reason =
      profile.stacks[moment.stack].leaf_class;
  if (!reason) return kAsleep;
  const std::string& name = profile.names[profile.methods[*reason].name];
  return name == "preempted" ? kPreempted : name == "I/O" ? kIo : kAsleep;
}

template <typename Visit>
void ForEachTimedMoment(const Profile& profile, Visit visit) {
  const auto visit_all = [&](const Profile::Totals& totals, Source source) {
    for (const Moment& moment : totals.moments) visit(moment, source);
  };
  for (const Profile::View& view : profile.views) {
    if (view.spec->name == profile::kCpuView) visit_all(view, kCpu);
    if (view.spec->name == profile::kLockView) visit_all(view, kLock);
    if (view.spec->name == profile::kOffCpuView) {
      for (const Moment& moment : view.moments)
        visit(moment, OffCpuSource(profile, moment));
    }
    // The samples of jfrw's own threads do not say whether those ran.
    for (const auto& [activity, totals] : view.by_activity) {
      if (activity == Activity::kProfiler) continue;
      visit_all(totals,
                activity == Activity::kRunning ? kWallRunning : kWallWaiting);
    }
  }
}

double Sum(const Series& series) {
  return std::accumulate(series.begin(), series.end(), 0.0);
}

// The time in `whole` that is not in `part`. Samples are noisy by the slice,
// and keeping only the positive differences would inflate the sum, so those are
// scaled to the difference of the sums.
Series Without(Series whole, const Series& part) {
  // Where `whole` was not measured, `part` says nothing about it.
  const auto has_time = [](double time) { return time > 1e-9; };
  const size_t first = std::ranges::find_if(whole, has_time) - whole.begin();
  const size_t end =
      whole.rend() - std::find_if(whole.rbegin(), whole.rend(), has_time);
  double net = 0;
  for (size_t i = first; i < end; ++i) {
    net += whole[i] - part[i];
    whole[i] = std::max(0.0, whole[i] - part[i]);
  }
  const double scale = net > 0 ? net / Sum(whole) : 0;
  for (double& time : whole) time *= scale;
  return whole;
}

// Takes the time of `series` from `room`. A sample can stand for more than its
// slice holds, so up to `max_backlog` of what does not fit moves to later ones.
void Fit(Series& series, Series& room, double max_backlog) {
  double backlog = 0;
  for (size_t i = 0; i < series.size(); ++i) {
    backlog += series[i];
    series[i] = std::clamp(backlog, 0.0, room[i]);
    room[i] -= series[i];
    backlog = std::min(backlog - series[i], max_backlog);
  }
}

// `perf` is the range of slices that the thread's off-CPU intervals cover.
std::array<Series, LaneRun::kStates> StatesOf(std::array<Series, kSources> time,
                                              std::pair<size_t, size_t> perf,
                                              double max_backlog,
                                              double max_lock_backlog) {
  const size_t size = time[kCpu].size();
  // A sample stands for the slices after its own too.
  for (const Source source : {kCpu, kWallRunning}) {
    Series room(size, 1.0);
    Fit(time[source], room, max_backlog);
  }
  const bool has_cpu = Sum(time[kCpu]) > 0;
  Series running =
      has_cpu ? time[kCpu] : Without(time[kWallRunning], time[kPreempted]);
  Series unexplained = time[kWallRunning];
  Series waiting = time[kWallWaiting];
  for (size_t i = perf.first; i < perf.second; ++i) {
    unexplained[i] = time[kCpu][i];
    waiting[i] = time[kAsleep][i];
  }
  Series runnable = has_cpu ? Without(unexplained, time[kCpu]) : Series(size);
  for (size_t i = 0; i < size; ++i) runnable[i] += time[kPreempted][i];
  Series sleeping = Without(waiting, time[kLock]);

  Series room(size, 1.0);
  Fit(running, room, max_backlog);
  // A lock wait has exact times, so what a thread spun in it must not move on.
  Series& blocked = time[kLock];
  Fit(blocked, room, max_lock_backlog);
  for (Series* series : {&time[kIo], &runnable, &sleeping})
    Fit(*series, room, max_backlog);
  for (size_t i = 0; i < size; ++i) blocked[i] += time[kIo][i];
  return {std::move(running), std::move(runnable), std::move(blocked),
          std::move(sleeping)};
}

std::vector<LaneRun> RunsOf(const std::array<Series, LaneRun::kStates>& states,
                            uint32_t first_slice) {
  std::vector<LaneRun> runs;
  if (first_slice > 0) runs.push_back({first_slice});
  for (size_t i = 0; i < states[0].size(); ++i) {
    LaneRun run{1};
    // Rounding the running sum keeps the shares within the whole.
    double sum = 0;
    int64_t given = 0;
    for (size_t state = 0; state < states.size(); ++state) {
      sum += states[state][i];
      const int64_t rounded = std::llround(sum * LaneRun::kWhole);
      run.shares[state] = rounded - std::exchange(given, rounded);
    }
    if (!runs.empty() && runs.back().shares == run.shares) {
      ++runs.back().slices;
    } else {
      runs.push_back(run);
    }
  }
  if (runs.back().shares == LaneRun{}.shares) runs.pop_back();
  return runs;
}

}  // namespace

Lanes::Lanes(const Profile& profile)
    : slices_(profile.slices), starts_(profile.threads.size() * kSources + 1) {
  const auto key = [](const Moment& moment, Source source) {
    return size_t{moment.thread} * kSources + source;
  };
  ForEachTimedMoment(profile, [&](const Moment& moment, Source source) {
    if (moment.size == 0) return;
    ++starts_[key(moment, source)];
    if (source > kWallWaiting || moment.count == 0) return;
    double& period = source == kCpu ? cpu_period_ : wall_period_;
    period = std::max(period, static_cast<double>(moment.size) /
                                  static_cast<double>(moment.count) /
                                  static_cast<double>(slices_.nanos));
  });
  // Each pair's end, which the filling moves back to its start.
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  moments_.resize(starts_.back());
  ForEachTimedMoment(profile, [&](const Moment& moment, Source source) {
    if (moment.size > 0) moments_[--starts_[key(moment, source)]] = &moment;
  });
}

std::span<const Moment* const> Lanes::MomentsOf(uint32_t thread,
                                                size_t source) const {
  const size_t key = size_t{thread} * kSources + source;
  return std::span(moments_).subspan(starts_[key],
                                     starts_[key + 1] - starts_[key]);
}

std::vector<LaneRun> Lanes::Of(uint32_t thread) const {
  // The slices that the sources from `first_source` on cover.
  const auto extent = [&](size_t first_source) {
    std::pair<uint32_t, uint32_t> range(slices_.count, 0);
    for (size_t source = first_source; source < kSources; ++source) {
      for (const Moment* moment : MomentsOf(thread, source)) {
        range = {std::min(range.first, moment->slice),
                 std::max(range.second, moment->slice + moment->slices)};
      }
    }
    return range;
  };
  const auto [first, last] = extent(0);
  if (first >= last) return {};
  const auto slice_nanos = static_cast<double>(slices_.nanos);
  const double max_backlog = 1 + 2 * std::max(cpu_period_, wall_period_);
  const auto size = static_cast<size_t>(
      std::min<double>(slices_.count, std::ceil(last + max_backlog)) - first);

  std::array<Series, kSources> time;
  for (size_t source = 0; source < kSources; ++source) {
    Series& series = time[source] = Series(size + 1);  // Changes, at first.
    for (const Moment* moment : MomentsOf(thread, source)) {
      const double each =
          static_cast<double>(moment->size) / slice_nanos / moment->slices;
      series[moment->slice - first] += each;
      series[moment->slice - first + moment->slices] -= each;
    }
    series.pop_back();
    std::partial_sum(series.begin(), series.end(), series.begin());
  }
  std::pair<size_t, size_t> perf;
  if (const auto [begin, end] = extent(kPreempted); begin < end)
    perf = {begin - first, end - first};
  return RunsOf(StatesOf(std::move(time), perf, max_backlog, 1 + cpu_period_),
                first);
}

}  // namespace jfrw::cli
