#include "tools/cli/cut/command.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "profile/name_pattern.h"
#include "profile/profile.h"
#include "profile/rewrite/rewriter.h"
#include "profile/rewrite/survey.h"
#include "profile/time_bound.h"
#include "tools/cli/cut/span_choice.h"
#include "tools/cli/cut/stack_choice.h"
#include "tools/cli/cut/type_choice.h"
#include "tools/cli/filter_flags.h"
#include "tools/cli/rewrite_files.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {

namespace {

using rewrite::TimeRange;
using EventTest = rewrite::Options::EventTest;

struct Request {
  std::string input;
  std::string output;
  std::vector<std::string> events;
  std::vector<std::string> drop;
  profile::Filter filter;
};

absl::StatusOr<std::vector<std::string>> TakePatterns(Arguments& arguments,
                                                      std::string_view flag) {
  JFRW_ASSIGN_OR_RETURN(const auto lists, arguments.TakeValues({flag}));
  for (const std::string& list : lists) {
    if (profile::SplitPatterns({&list, 1}).empty())
      return absl::InvalidArgumentError(absl::StrCat(flag, " needs a value"));
  }
  return profile::SplitPatterns(lists);
}

absl::StatusOr<Request> ReadRequest(Arguments& arguments) {
  Request request;
  JFRW_ASSIGN_OR_RETURN(const auto output,
                        arguments.TakeValue({"-o", "--output"}));
  JFRW_ASSIGN_OR_RETURN(request.events, TakePatterns(arguments, "--events"));
  JFRW_ASSIGN_OR_RETURN(request.drop, TakePatterns(arguments, "--drop"));
  JFRW_ASSIGN_OR_RETURN(request.filter, TakeFilter(arguments));
  JFRW_ASSIGN_OR_RETURN(request.input, arguments.OnlyOperand("one recording"));
  if (!output) {
    return absl::InvalidArgumentError(
        "cut needs -o: jfrw cut app.jfr --from 10s --to 20s -o part.jfr");
  }
  request.output = *output;
  return request;
}

std::string Describe(TimeRange range) {
  const absl::TimeZone zone = absl::LocalTimeZone();
  return absl::StrCat(profile::FormatTime(range.begin, zone), " to ",
                      profile::FormatTime(range.end, zone));
}

absl::StatusOr<TimeRange> ChooseRange(const Request& request, TimeRange span) {
  TimeRange range = TimeRange::All();
  if (!request.filter.selects_times()) return range;
  JFRW_ASSIGN_OR_RETURN(const profile::Period period,
                        request.filter.Resolve({span.begin, span.end}));
  if (request.filter.from) range.begin = period.begin;
  // An event at that very time belongs to the range that starts there.
  if (request.filter.to) range.end = period.end - 1;
  return range;
}

// A test that is unset keeps everything.
EventTest Both(EventTest first, EventTest second) {
  if (!first || !second) return first ? std::move(first) : std::move(second);
  return [first = std::move(first),
          second = std::move(second)](const format::ReadValue& event) {
    return first(event) && second(event);
  };
}

absl::StatusOr<int> Cut(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const Request request, ReadRequest(arguments));
  JFRW_ASSIGN_OR_RETURN(
      RewriteFiles files,
      RewriteFiles::Open({request.input}, {}, request.output));
  JFRW_ASSIGN_OR_RETURN(const rewrite::Survey survey,
                        rewrite::Survey::Of(files.inputs()));
  const rewrite::InputSurvey& input = survey.inputs[0];
  JFRW_ASSIGN_OR_RETURN(
      const TypeChoice types,
      TypeChoice::Of(input.event_counts, request.events, request.drop));
  JFRW_ASSIGN_OR_RETURN(const TimeRange range,
                        ChooseRange(request, input.span));
  const auto keep_type = [&](size_t, std::string_view type) {
    return types.kept.contains(type);
  };
  rewrite::Options options{.keep_type = keep_type, .range = range};
  const profile::Filter& filter = request.filter;
  SpanChoice spans;
  StackChoice stacks(filter);
  if (filter.selects_threads_or_stacks())
    JFRW_RETURN_IF_ERROR(stacks.Check(files.inputs()[0], range));
  if (filter.selects_spans())
    JFRW_RETURN_IF_ERROR(spans.Read(files.inputs()[0], filter));
  options.start_chunk = [&](const format::Chunk& chunk) {
    stacks.StartChunk(chunk);
  };
  options.keep_events = [&](const format::Type& type) {
    return Both(stacks.TestFor(type),
                filter.selects_spans() ? spans.TestFor(type) : nullptr);
  };
  JFRW_ASSIGN_OR_RETURN(const rewrite::Totals totals,
                        files.Write(survey, options));

  stacks.WarnOfUnmatched();
  for (const std::string& note : types.notes) Say(note);
  if (input.cut_short && range.end >= input.span.end) Say(profile::kCutShort);
  uint64_t before = 0;
  for (const auto& [type, count] : input.event_counts) before += count;
  Say(absl::StrCat("kept ", totals.events, " of ", before, " events, from ",
                   Describe({range.Nearest(input.span.begin),
                             range.Nearest(input.span.end)})));
  return 0;
}

}  // namespace

const Command kCut = {
    "cut", "Keep some times, types, threads, stacks or spans of a recording",
    R"(Usage: jfrw cut FILE [--events PATTERNS] [--drop PATTERNS] [FILTERS] -o OUT

Writes the chosen events of FILE, and only the names and stacks that they use.
FILE is a recording from any writer, or a repository's folder.

  --events PATTERNS  Keep only these types, with settings and reports of loss
  --drop PATTERNS    Remove these types, whatever else is asked for
  -o, --output OUT   The new recording; compressed if the name ends in .zst

PATTERNS are simple or qualified names of event types, in any letter case, with
commas between them. * and ? are wildcards. Both flags may be repeated.

)" JFRW_FILTER_HELP R"(
Examples:
  jfrw cut app.jfr --from 14:05 --to 14:07 -o incident.jfr
  jfrw cut app.jfr --from -30s --events 'ExecutionSample,GC*' -o end.jfr
  jfrw cut app.jfr --drop 'Initial*,JVMInformation,SystemProcess' -o shared.jfr
)",
    Cut};

}  // namespace jfrw::cli
