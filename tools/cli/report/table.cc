#include "tools/cli/report/table.h"

#include "absl/strings/str_cat.h"

namespace jfrw::cli::report {

using profile::Profile;
using profile::Weight;
using profile::WeightUnit;

Scale Scale::Of(const Profile& profile, const Profile::View& view) {
  if (view.spec->unit == WeightUnit::kBytes) {
    return {
        .by = view.unit == WeightUnit::kBytes ? &Weight::bytes : &Weight::count,
        .whole = view.total,
        .memory = view.spec->remainder_of.empty() ? Memory::kWithRate
                                                  : Memory::kWithAge,
        .recorded_nanos = static_cast<uint64_t>(profile.end_nanos) -
                          static_cast<uint64_t>(profile.start_nanos)};
  }
  // Samples can have different periods, so time ranks them if all have one.
  const bool by_time =
      view.unit == WeightUnit::kNanoseconds || view.HasAllTimes();
  return {by_time ? &Weight::nanos : &Weight::count, view.total};
}

double Scale::Share(const Weight& weight) const {
  return static_cast<double>(Amount(weight)) /
         static_cast<double>(std::max<uint64_t>(Amount(whole), 1));
}

Rows HeaviestNames(const Profile& profile, const Profile::Weights& by_name,
                   const Scale& scale, size_t limit, std::string_view key) {
  return Heaviest(
      by_name, scale, limit,
      [&](Profile::Name a, Profile::Name b) {
        return profile.names[a] < profile.names[b];
      },
      [&](Profile::Name name) {
        return Row{.label = profile.names[name],
                   .names = {{key, profile.names[name]}}};
      });
}

void AddDetails(Row& row, std::string_view relation, Rows details) {
  details.relation = relation;
  if (!details.shown.empty()) row.details.push_back(std::move(details));
}

std::string CountOf(uint64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace jfrw::cli::report
