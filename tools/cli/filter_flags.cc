#include "tools/cli/filter_flags.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <set>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "profile/code_kinds.h"
#include "profile/thread_pools.h"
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

absl::StatusOr<std::optional<profile::TimeBound>> TakeTime(
    Arguments& arguments, std::string_view flag) {
  JFRW_ASSIGN_OR_RETURN(const auto text, arguments.TakeValue({flag}));
  if (!text) return std::nullopt;
  auto bound = profile::TimeBound::Parse(*text, absl::LocalTimeZone());
  if (bound.ok()) return *std::move(bound);
  return absl::InvalidArgumentError(
      absl::StrCat(flag, " ", bound.status().message()));
}

// The first of `names` by their scores, of which a higher one is better.
std::string ListBest(std::vector<std::pair<uint64_t, std::string>> names) {
  constexpr size_t kShown = 12;
  std::ranges::stable_sort(names, std::greater(),
                           [](const auto& each) { return each.first; });
  std::string list;
  for (size_t i = 0; i < std::min(kShown, names.size()); ++i)
    absl::StrAppend(&list, i > 0 ? ", " : "", Quote(names[i].second));
  return names.size() > kShown ? list + " and more" : list;
}

// How many runs of three letters in `patterns` are in `name` too.
uint64_t Likeness(const std::vector<std::string>& patterns,
                  std::string_view name) {
  constexpr size_t kRun = 3;
  constexpr size_t kMaxCompared = 256;
  const std::string text = absl::AsciiStrToLower(name.substr(0, kMaxCompared));
  uint64_t shared = 0;
  for (const std::string& pattern : patterns) {
    const std::string wanted =
        absl::AsciiStrToLower(pattern.substr(0, kMaxCompared));
    for (size_t i = 0; i + kRun <= wanted.size(); ++i)
      shared +=
          absl::StrContains(text, std::string_view(wanted).substr(i, kRun)) ? 1
                                                                            : 0;
  }
  return shared;
}

std::string ListThreads(const Profile& profile, const Filter& filter) {
  std::vector<std::pair<uint64_t, std::string>> names;
  for (const auto& pool : profile::ThreadPools::Of(profile).pools)
    names.emplace_back(
        Likeness(filter.threads, pool.name) << 32 | pool.threads.size(),
        pool.name);
  return ListBest(std::move(names));
}

// Those that are most like a pattern, and then those that are in most stacks.
std::string ListMethods(const Profile& profile, const Filter& filter) {
  std::vector<std::pair<uint64_t, std::string>> names;
  names.reserve(profile.methods.size());
  for (const Profile::Method& method : profile.methods) {
    std::string name = profile::ShortFullName(profile, method);
    names.emplace_back(Likeness(filter.includes, name) << 32, std::move(name));
  }
  for (const Profile::Stack& stack : profile.stacks) {
    for (const uint32_t frame : stack.frames)
      ++names[profile.frames[frame].method].first;
  }
  return ListBest(std::move(names));
}

absl::Status CheckEventFilters(const Filter& filter, const Profile& profile,
                               const std::string& path) {
  const profile::FilterOutcome& outcome = profile.filter;
  if (outcome.with_stacks > 0 ||
      (!filter.selects_times() && !filter.selects_threads_or_stacks()))
    return absl::OkStatus();
  std::string what;
  if (outcome.in_range == 0) {
    what = filter.selects_times() ? "no sample or wait in that range"
                                  : "no sample or wait";
  } else if (outcome.on_threads == 0) {
    what = "the threads " + ListThreads(profile, filter);
  } else {
    what = "methods such as " + ListMethods(profile, filter);
  }
  return absl::NotFoundError(absl::StrCat(
      filter.AsFlags(), " matches nothing; ", Quote(path), " has ", what));
}

absl::Status CheckSpanFilters(const Filter& filter, const Profile& profile,
                              const std::string& path) {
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
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Filter> TakeFilter(Arguments& arguments) {
  Filter filter;
  const auto take = [&](Arguments::Names names,
                        absl::Status (Filter::*add)(std::string_view)) {
    JFRW_ASSIGN_OR_RETURN(const auto values, arguments.TakeValues(names));
    for (const std::string& value : values)
      JFRW_RETURN_IF_ERROR((filter.*add)(value));
    return absl::OkStatus();
  };
  JFRW_ASSIGN_OR_RETURN(filter.from, TakeTime(arguments, "--from"));
  JFRW_ASSIGN_OR_RETURN(filter.to, TakeTime(arguments, "--to"));
  JFRW_RETURN_IF_ERROR(take({"--thread"}, &Filter::AddThread));
  JFRW_RETURN_IF_ERROR(take({"-I", "--include"}, &Filter::AddInclude));
  JFRW_RETURN_IF_ERROR(take({"-X", "--exclude"}, &Filter::AddExclude));
  JFRW_RETURN_IF_ERROR(take({"--span"}, &Filter::AddSpan));
  JFRW_RETURN_IF_ERROR(take({"--trace"}, &Filter::AddTrace));
  JFRW_RETURN_IF_ERROR(take({"--slower-than"}, &Filter::AddSlowerThan));
  return filter;
}

absl::Status CheckFilter(const Filter& filter, const Profile& profile,
                         const std::string& path) {
  JFRW_RETURN_IF_ERROR(CheckEventFilters(filter, profile, path));
  const profile::FilterOutcome& outcome = profile.filter;
  if (filter.selects_spans())
    JFRW_RETURN_IF_ERROR(CheckSpanFilters(filter, profile, path));
  for (const std::string& flag : outcome.unmatched)
    Say(flag + " matches nothing");
  if (outcome.split_traces > 0) {
    Say("a trace was too large to hold until its spans ended, so the filter "
        "may miss some of its events; take a shorter range with --from and "
        "--to");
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
