#include "tools/cli/filter_flags.h"

#include <algorithm>
#include <cstddef>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using internal::Quote;
using profile::Filter;
using profile::Profile;
using profile::SpanSummary;
using View = Profile::View;

// The heaviest, after those that contain a name in the filter.
std::string ListNames(const SpanSummary& spans, const Filter& filter) {
  constexpr size_t kShown = 10;
  std::vector<std::string_view> names;
  std::set<std::string_view> seen;
  for (const uint32_t row : spans.RankedRows()) {
    if (seen.insert(spans.rows[row].name).second)
      names.push_back(spans.rows[row].name);
  }
  std::ranges::stable_partition(names, [&](std::string_view name) {
    return std::ranges::any_of(filter.spans, [&](const Filter::Span& span) {
      return absl::StrContains(absl::AsciiStrToLower(name),
                               absl::AsciiStrToLower(span.name));
    });
  });
  std::string list;
  for (size_t i = 0; i < std::min(kShown, names.size()); ++i)
    absl::StrAppend(&list, i > 0 ? ", " : "", Quote(names[i]));
  return names.size() > kShown ? list + " and more" : list;
}

std::string ListSlowest(const SpanSummary& spans) {
  constexpr size_t kShown = 3;
  std::string list;
  for (size_t i = 0; i < std::min(kShown, spans.slowest.size()); ++i) {
    const SpanSummary::Request& request = spans.slowest[i];
    absl::StrAppend(&list, i > 0 ? ", " : "; its slowest traces are ",
                    request.trace.ToHex(), " (", Quote(request.name), ", ",
                    FormatNanos(request.nanos), ")");
  }
  return list;
}

}  // namespace

absl::StatusOr<Filter> TakeFilter(Arguments& arguments) {
  using Add = absl::Status (Filter::*)(std::string_view);
  constexpr std::pair<std::string_view, Add> kFlags[] = {
      {"--span", &Filter::AddSpan},
      {"--trace", &Filter::AddTrace},
      {"--slower-than", &Filter::AddSlowerThan}};
  Filter filter;
  for (const auto& [flag, add] : kFlags) {
    JFRW_ASSIGN_OR_RETURN(const auto values, arguments.TakeValues({flag}));
    for (const std::string& value : values)
      JFRW_RETURN_IF_ERROR((filter.*add)(value));
  }
  return filter;
}

absl::Status CheckFilter(const Filter& filter, const Profile& profile,
                         const std::string& path) {
  if (filter.empty()) return absl::OkStatus();
  const profile::FilterOutcome& outcome = profile.filter;
  if (outcome.unfiltered.empty()) {
    return absl::NotFoundError(absl::StrCat(
        filter.AsFlags(), " matches nothing: no event in ", Quote(path),
        " has a trace context; record with the option context, in a program "
        "that sets one"));
  }
  if (profile.spans.empty()) {
    return absl::NotFoundError(absl::StrCat(
        filter.AsFlags(),
        outcome.selected_any
            ? " matches only spans in which no sample or lock wait fell; "
            : " matches nothing; ",
        Quote(path), " has the spans ", ListNames(outcome.unfiltered, filter),
        ListSlowest(outcome.unfiltered)));
  }
  for (const std::string& flag : outcome.unmatched)
    Say(flag + " matches nothing");
  if (outcome.split_traces > 0) {
    Say("a trace was too large to hold until its spans ended, so the filter "
        "may miss some of its events; take a shorter range with jfrw cut");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<const View*>> ChooseViews(
    const Profile& profile, const std::optional<std::string>& name,
    const Filter& filter, const std::string& path) {
  std::vector<const View*> views;
  views.reserve(profile.views.size());
  for (const View& view : profile.views) views.push_back(&view);
  const auto list = [&] {
    return absl::StrJoin(views, ", ", [](std::string* out, const View* view) {
      out->append(view->name);
    });
  };
  const auto is_empty = [](const View* view) {
    return view->Amount(view->total) == 0;
  };
  if (name) {
    const auto asked = std::ranges::find_if(views, [&](const View* view) {
      return absl::EqualsIgnoreCase(view->name,
                                    absl::StripAsciiWhitespace(*name));
    });
    if (asked == views.end()) {
      return absl::InvalidArgumentError(
          absl::StrCat("--view is one of ", list(), ", not ", Quote(*name)));
    }
    std::rotate(views.begin(), asked, asked + 1);
  }
  const bool lacks_view = name && is_empty(views[0]);
  const std::string lacking =
      lacks_view ? absl::StrCat("the ", views[0]->name, " view") : "any view";
  std::erase_if(views, is_empty);
  if (!lacks_view && !views.empty()) return views;
  return absl::NotFoundError(absl::StrCat(
      Quote(path), " has nothing for ", lacking,
      filter.empty() ? "" : " with " + filter.AsFlags(),
      views.empty() ? "; it has " + profile::ListEvents(profile.event_counts)
                    : "; give --view one of " + list()));
}

}  // namespace jfrw::cli
