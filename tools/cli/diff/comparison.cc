#include "tools/cli/diff/comparison.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tools/cli/diff/changes.h"
#include "tools/cli/diff/noise.h"

namespace jfrw::cli::diff {
namespace {

using Row = Comparison::Row;
using Unit = Samples::Unit;

// The compiler's decisions and the layout of memory differ in each run. Waits
// also depend on the scheduler, and each profiler has a bias of its own.
constexpr double kDrift = 0.05;
constexpr double kDriftOfWaits = 0.15;
constexpr double kDriftBetweenWriters = 0.12;

constexpr BySide<std::string_view> kSideNames = {"BEFORE", "AFTER"};

bool IsWaits(const profile::ViewSpec& spec) {
  return spec.unit == profile::WeightUnit::kNanoseconds;
}

Basis BasisFor(const profile::ViewSpec& spec) {
  if (!spec.remainder_of.empty()) return Basis::kRun;
  return IsWaits(spec) ? Basis::kSecond : Basis::kWork;
}

double DriftFor(const profile::ViewSpec& spec, const Samples& samples) {
  if (IsWaits(spec) || spec.name == profile::kWallView) return kDriftOfWaits;
  return samples.writers_differ ? kDriftBetweenWriters : kDrift;
}

double Ratio(const BySide<double>& values) {
  return values[kAfter] / values[kBefore];
}

std::string FormatAmount(Unit unit, double amount) {
  if (amount == 0) return "0";
  static constexpr std::string_view kTimes[] = {"ns", "us", "ms", "s"};
  static constexpr std::string_view kSizes[] = {"B", "KiB", "MiB", "GiB",
                                                "TiB"};
  const auto digits = [&] { return amount < 10 ? 2 : amount < 100 ? 1 : 0; };
  if (unit == Unit::kSamples) return absl::StrFormat("%.*f", digits(), amount);
  const bool is_size = unit == Unit::kBytes;
  std::span<const std::string_view> names = kTimes;
  if (is_size) names = kSizes;
  const double step = is_size ? 1024 : 1000;
  for (; amount >= step && names.size() > 1; names = names.subspan(1))
    amount /= step;
  return absl::StrFormat("%.*f %s", digits(), amount, names[0]);
}

std::string NameOf(const Samples& samples, const Blame& blame) {
  const std::string& name = samples.frames[blame.frame].name;
  if (!blame.type) return name;
  return absl::StrCat(name, " (", samples.frames[*blame.type].name, ")");
}

std::string OriginOf(const Samples& samples, const Blame& blame) {
  if (!blame.caller) return "";
  return absl::StrCat(
      blame.call ? "via " + samples.frames[*blame.call].name + " " : "",
      "from ", samples.frames[*blame.caller].name,
      blame.has_other_callers ? " and others" : "");
}

// The row for a factor by which the unchanged code and the total all changed,
// both for a second and for a run. They disagree when one change crowds the
// rest out, or when only the length differs. A busy machine has the same
// effect, so it takes several runs of each side to show one.
std::optional<Row> CommonChange(const Samples& samples, const Scale& scale,
                                const std::vector<uint32_t>& all,
                                double drift) {
  if (scale.basis != Basis::kWork || samples.writers_differ ||
      std::ranges::min(samples.run_count) < 2) {
    return std::nullopt;
  }
  std::vector<double> ratios;
  double noise = 0;
  for (const Basis basis : {Basis::kSecond, Basis::kRun}) {
    const Scale fixed = Scale::Of(samples, basis);
    const Difference total = NoiseModel(samples, fixed, drift, 1).Measure(all);
    noise = std::max(noise, 100 * total.noise / total.values[kBefore]);
    ratios.push_back(Ratio(total.values));
    ratios.push_back(Ratio(fixed.Values(samples, scale.divisors)));
  }
  const auto [least, most] = std::ranges::minmax(ratios);
  const double change = 100 * (std::clamp(1.0, least, most) - 1);
  if (std::abs(change) <= noise) return std::nullopt;
  return Row{"[all code alike]", "", change, noise, {}, {100, 100}};
}

void AddNotes(const std::vector<Recording>& recordings, const Scale& scale,
              Comparison& result) {
  const Samples& samples = result.samples;
  std::vector<std::string>& notes = result.notes;
  if (scale.basis == Basis::kRun &&
      std::abs(std::log(Ratio(result.seconds))) > 0.1) {
    notes.emplace_back(
        "whole runs are compared, although their lengths differ; --per second "
        "compares rates");
  }
  if (scale.is_unanchored) {
    notes.emplace_back(
        "no code kept its amount, so what shrank may have been crowded out, "
        "and is not subtracted from the net change");
  }
  for (const auto& [what, amounts] : samples.left_out) {
    notes.push_back(absl::StrCat(
        "left out: ", what, ", ", FormatAmount(samples.unit, amounts[kBefore]),
        " before and ", FormatAmount(samples.unit, amounts[kAfter]), " after"));
  }
  notes.insert(notes.end(), samples.notes.begin(), samples.notes.end());
  const auto add = [&](const std::string& note) {
    if (std::ranges::find(notes, note) == notes.end()) notes.push_back(note);
  };
  for (const Side side : kSides) {
    std::vector<std::string> losses;
    for (const Recording& each : recordings) {
      std::string lost = ListLosses(each.profile);
      if (each.side == side && !lost.empty()) losses.push_back(std::move(lost));
    }
    if (losses.empty()) continue;
    add(absl::StrCat(kSideNames[side], " lacks ",
                     absl::StrJoin(losses, "; in another run, ")));
  }
  for (const Recording& each : recordings) {
    if (each.view.total.count == 0)
      add(absl::StrCat(kSideNames[each.side], " has no ",
                       each.view.counted_as));
    std::ranges::for_each(each.view.notes, add);
  }
}

}  // namespace

Comparison Comparison::Of(const std::vector<Recording>& recordings,
                          std::optional<Basis> basis, bool keeps_jvm_threads,
                          size_t limit) {
  const profile::ViewSpec& spec = *recordings[0].view.spec;
  Comparison result{Samples::Of(recordings, keeps_jvm_threads)};
  const Samples& samples = result.samples;
  const Scale scale = Scale::Of(samples, basis.value_or(BasisFor(spec)));
  result.view = recordings[0].view.title;
  result.is_per_second = scale.basis != Basis::kRun;
  const Scale shown =
      Scale::Of(samples, result.is_per_second ? Basis::kSecond : Basis::kRun);
  for (size_t run = 0; run < recordings.size(); ++run) {
    const Side side = recordings[run].side;
    result.seconds[side] += samples.runs[run].seconds / samples.run_count[side];
    profile::Add(result.events[side], recordings[run].view.total.count);
  }

  std::vector<uint32_t> all(samples.stacks.size());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<Series> totals = samples.Sum(all);
  result.totals = shown.Values(samples, totals);
  const BySide<double> scaled = scale.Values(samples, totals);
  const double percent = scaled[scaled[kBefore] > 0 ? kBefore : kAfter] / 100;
  for (const Samples::Stack& stack : samples.stacks) {
    const auto [before, after] = scale.Values(samples, stack);
    result.percents.push_back({before / percent, after / percent});
  }

  const auto row_of = [&](Change& change) {
    Row row{NameOf(samples, change.blame), OriginOf(samples, change.blame),
            change.difference.change() / percent,
            change.difference.noise / percent,
            shown.Values(samples, samples.Sum(change.stacks))};
    for (const Side side : kSides) {
      if (result.totals[side] > 0)
        row.shares[side] = 100 * row.amounts[side] / result.totals[side];
    }
    row.stacks = std::move(change.stacks);
    return row;
  };
  const double drift = DriftFor(spec, samples);
  Changes changes = Changes::Find(samples, scale, drift);
  for (Change& change : changes.beyond_noise) {
    const Row& row = result.beyond_noise.emplace_back(row_of(change));
    if (row.change > 0 || !scale.is_unanchored) result.net_change += row.change;
  }
  for (Change& change : changes.within_noise) {
    if (result.within_noise.size() < limit && change.difference.change() != 0)
      result.within_noise.push_back(row_of(change));
  }

  if (std::optional<Row> common = CommonChange(samples, scale, all, drift);
      common && !basis) {
    common->amounts = result.totals;
    result.net_change += common->change * (1 + result.net_change / 100);
    result.beyond_noise.push_back(*std::move(common));
    std::ranges::stable_sort(
        result.beyond_noise, std::greater(),
        [](const Row& row) { return std::abs(row.change); });
  }
  if (scale.basis == Basis::kWork)
    result.pace = Ratio(shown.Values(samples, scale.divisors));
  AddNotes(recordings, scale, result);
  return result;
}

std::string Comparison::Format(double amount) const {
  return FormatAmount(samples.unit, amount) +
         (is_per_second && amount != 0 ? "/s" : "");
}

}  // namespace jfrw::cli::diff
