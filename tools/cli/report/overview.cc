#include "tools/cli/report/overview.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "profile/name_pattern.h"
#include "profile/time_bound.h"
#include "profile/views.h"
#include "tools/cli/report/thread_tables.h"

namespace jfrw::cli::report {
namespace {

using profile::Profile;
using profile::ThreadPools;
using profile::Weight;
using Kind = LoadChange::Kind;

constexpr size_t kPools = 4;
constexpr size_t kHotRows = 12;
constexpr size_t kChanges = 2;
constexpr double kMilli = 1e6;

// HotSpot's, whole and as the kernel cuts them, Graal's and OpenJ9's.
constexpr std::string_view kCompilerThreads =
    "C1 CompilerThre*,C2 CompilerThre*,JVMCI*Comp*,JIT Compilation*";

// Writes times as --from and --to take them for the whole recording, of which
// the profile may be a part.
class FlagTimes {
 public:
  FlagTimes(const Profile& profile, const profile::Filter& filter)
      : profile_(profile), filter_(filter) {
    if (!filter.from) {
      skipped_ = 0;
    } else if (const auto offset =
                   profile::ParseLengthOfTime(filter.from->text())) {
      skipped_ = absl::ToDoubleNanoseconds(*offset);
    }
  }

  // To the power of ten of milliseconds that is at most `precision`.
  std::string Format(double time, double precision) const {
    int64_t unit = 1;
    while (static_cast<double>(unit) * 10 * kMilli <= precision && unit < 1000)
      unit *= 10;
    const double nanos =
        time + skipped_.value_or(static_cast<double>(profile_.start_nanos));
    const int64_t millis =
        std::llround(nanos / kMilli / static_cast<double>(unit)) * unit;
    if (!skipped_)
      return absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ",
                              absl::FromUnixMillis(millis),
                              absl::UTCTimeZone());
    std::string text = absl::StrCat(millis / 1000, ".",
                                    absl::Dec(millis % 1000, absl::kZeroPad3));
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
    return text + "s";
  }

  // The flags that select these slices. They replace the user's own.
  std::string Flags(const Load& load, size_t begin, size_t end) const {
    const double length = load.StartOf(end) - load.StartOf(begin);
    const double precision =
        std::max(static_cast<double>(profile_.slices.nanos),
                 std::min(length, load.length() - length) / 10);
    std::string flags;
    if (begin > 0 || filter_.from)
      flags =
          "--from " + Format(load.StartOf(begin), begin > 0 ? precision : 0);
    if (const bool is_inside = end < load.slices(); is_inside || filter_.to)
      absl::StrAppend(&flags, flags.empty() ? "" : " ", "--to ",
                      Format(load.StartOf(end), is_inside ? precision : 0));
    return flags;
  }

 private:
  const Profile& profile_;
  const profile::Filter& filter_;
  // How much of the recording precedes the profile, if that is known.
  std::optional<double> skipped_;
};

// A round time that gives a line of text, with several events to a column.
double ColumnNanos(double length, uint64_t events) {
  const double columns =
      std::clamp(static_cast<double>(events) / 4, 10.0, 80.0);
  constexpr double kMillis[] = {
      1,   2,   5,    10,   20,   50,   100,   200,   250,   500,   1e3,
      2e3, 5e3, 10e3, 15e3, 30e3, 60e3, 120e3, 300e3, 600e3, 900e3, 1800e3};
  for (const double millis : kMillis) {
    if (length <= columns * millis * kMilli) return millis * kMilli;
  }
  constexpr double kHour = 3600e9;
  return std::ceil(length / columns / kHour) * kHour;
}

class Diagnosis {
 public:
  Diagnosis(const Profile& profile, const BusyPart& busy,
            const ThreadPools& pools, const FlagTimes& times)
      : profile_(profile),
        busy_(busy),
        pools_(pools),
        times_(times),
        load_(profile, busy.totals().moments,
              [&](const Profile::Moment& moment) { return Amount(moment); }) {}

  void AddTo(Overview& overview) const {
    if (load_.length() <= 0 || load_.total() <= 0) return;
    overview.mean_level = load_.total() / load_.length();
    const double step = overview.column_nanos =
        ColumnNanos(load_.length(), busy_.totals().total.count);
    // The last column takes in a remainder of under half a column.
    const int64_t columns =
        std::max<int64_t>(std::llround(load_.length() / step), 1);
    for (int64_t column = 0; column < columns; ++column) {
      const double begin = static_cast<double>(column) * step;
      const double end = column + 1 == columns ? load_.length() : begin + step;
      overview.levels.push_back(load_.Between(begin, end) / (end - begin));
    }
    if (busy_.view().name == profile::kCpuView) overview.warm_up = WarmUp();
    overview.changes = Changes(overview.warm_up ? overview.warm_up->end : 0);
  }

 private:
  double Amount(const Profile::Moment& moment) const {
    return static_cast<double>(
        busy_.scale().by == &Weight::count ? moment.count : moment.size);
  }

  std::optional<Overview::WarmUp> WarmUp() const {
    constexpr uint64_t kLeastSamples = 30;
    if (busy_.totals().total.count < kLeastSamples) return std::nullopt;
    std::vector<bool> is_compiler;
    is_compiler.reserve(pools_.pools.size());
    for (const ThreadPools::Pool& pool : pools_.pools)
      is_compiler.push_back(
          profile::MatchesAnyGlob(kCompilerThreads, pool.name));
    const Load jit(
        profile_, busy_.totals().moments, [&](const Profile::Moment& moment) {
          return is_compiler[pools_.pool_of[moment.thread]] ? Amount(moment)
                                                            : 0;
        });
    const std::optional<size_t> end = FindEndOfWarmUp(load_, jit);
    // With --thread, the compiler may be all that there is.
    if (!end || jit.total() > 0.99 * load_.total()) return std::nullopt;
    const double rest = load_.total() - load_.Before(*end);
    return Overview::WarmUp{
        .end = load_.StartOf(*end),
        .share = jit.Before(*end) / load_.Before(*end),
        .share_after = rest > 0 ? (jit.total() - jit.Before(*end)) / rest : 0,
        .flags = *end < load_.slices()
                     ? times_.Flags(load_, *end, load_.slices())
                     : ""};
  }

  // Leaves out what the warm-up explains.
  std::vector<Overview::Change> Changes(double warm_from) const {
    std::vector<Overview::Change> changes;
    for (const LoadChange& found :
         FindChanges(load_, static_cast<double>(busy_.totals().total.count))) {
      if (changes.size() == kChanges) break;
      Overview::Change change{found.kind,
                              load_.StartOf(found.begin),
                              load_.StartOf(found.end),
                              found.level,
                              found.baseline,
                              PoolBehind(found),
                              times_.Flags(load_, found.begin, found.end)};
      const bool is_warm_up =
          change.begin < warm_from &&
          (change.begin < load_.length() / 20 ||
           profile::MatchesAnyGlob(kCompilerThreads, change.pool));
      if (!is_warm_up) changes.push_back(std::move(change));
    }
    std::ranges::stable_sort(changes, {}, &Overview::Change::begin);
    return changes;
  }

  std::string PoolBehind(const LoadChange& change) const {
    const double inside =
        load_.StartOf(change.end) - load_.StartOf(change.begin);
    const double sign = change.kind == Kind::kDip ? -1 : 1;
    std::vector<double> gains(pools_.pools.size());
    double all = 0;
    for (const Profile::Moment& moment : busy_.totals().moments) {
      const size_t begin = std::max<size_t>(moment.slice, change.begin);
      const size_t end =
          std::min<size_t>(moment.slice + moment.slices, change.end);
      const double part =
          static_cast<double>(std::max(begin, end) - begin) / moment.slices;
      const double gain =
          sign * Amount(moment) *
          (part / inside - (1 - part) / (load_.length() - inside));
      gains[pools_.pool_of[moment.thread]] += gain;
      all += gain;
    }
    const auto most = std::ranges::max_element(gains);
    return all > 0 && *most > all / 2 ? pools_.pools[most - gains.begin()].name
                                      : "";
  }

  const Profile& profile_;
  const BusyPart& busy_;
  const ThreadPools& pools_;
  const FlagTimes& times_;
  const Load load_;
};

// The JDK does not sample its compiler, so this is the only sign of warm-up in
// its recordings. A writer that marks no frame as compiled says nothing.
std::optional<double> InterpretedShare(const Profile& profile,
                                       const BusyPart& busy) {
  constexpr double kLarge = 0.25;
  if (std::ranges::none_of(profile.frames, [&](const Profile::Frame& frame) {
        return frame.kind == Profile::FrameKind::kCompiled &&
               profile.names[profile.methods[frame.method].class_name]
                   .starts_with("java.");
      }))
    return std::nullopt;
  Weight interpreted;
  for (const auto& [stack, weight] : busy.totals().by_stack) {
    const std::vector<uint32_t>& frames = profile.stacks[stack].frames;
    if (!frames.empty() &&
        profile.frames[frames[0]].kind == Profile::FrameKind::kInterpreted)
      interpreted += weight;
  }
  const double share = busy.scale().Share(interpreted);
  return share >= kLarge ? std::optional(share) : std::nullopt;
}

std::optional<Overview::LongestPause> LongestPauseOf(const Profile& profile,
                                                     const FlagTimes& times) {
  if (profile.pauses.empty()) return std::nullopt;
  const auto nanos = [](const Profile::Pause& pause) {
    return static_cast<uint64_t>(pause.end) -
           static_cast<uint64_t>(pause.begin);
  };
  const Profile::Pause& pause =
      *std::ranges::max_element(profile.pauses, {}, nanos);
  const auto begin = static_cast<double>(
      __int128_t{std::max(pause.begin, profile.start_nanos)} -
      profile.start_nanos);
  return Overview::LongestPause{nanos(pause), begin, profile.names[pause.name],
                                times.Format(begin, 10 * kMilli)};
}

}  // namespace

Overview Overview::Of(const BusyPart* busy, const CodeIndex& index,
                      const ThreadPools& pools, const profile::Filter& filter,
                      size_t top) {
  const Profile& profile = index.profile();
  const FlagTimes times(profile, filter);
  Overview overview{.longest_pause = LongestPauseOf(profile, times)};
  if (busy == nullptr) return overview;
  overview.view = &busy->view();
  const Scale& scale = overview.scale = busy->scale();
  Diagnosis(profile, *busy, pools, times).AddTo(overview);
  if (busy->view().name == profile::kCpuView)
    overview.interpreted = InterpretedShare(profile, *busy);
  overview.pools = PoolRows(profile, pools, busy->totals().by_thread, scale,
                            std::min(top, kPools), 0);
  overview.hot_code =
      HotCode(index, busy->totals().by_stack, scale, std::min(top, kHotRows));
  return overview;
}

double PausedShare(const Profile& profile) {
  const auto length =
      static_cast<double>(__int128_t{profile.end_nanos} - profile.start_nanos);
  return std::min(
      static_cast<double>(profile.all_pauses.nanos) / std::max(length, 1.0),
      1.0);
}

}  // namespace jfrw::cli::report
