#include "tools/cli/merge/command.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "profile/profile.h"
#include "profile/rewrite/rewriter.h"
#include "profile/rewrite/survey.h"
#include "profile/views.h"
#include "tools/cli/merge/off_cpu_input.h"
#include "tools/cli/merge/recording_summary.h"
#include "tools/cli/merge/thread_matcher.h"
#include "tools/cli/rewrite_files.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {

namespace {

using internal::Quote;
using rewrite::InputSurvey;

struct Request {
  std::vector<std::string> recordings;
  std::optional<std::string> perf;
  std::string output;
  TidMap known_tids;
};

absl::StatusOr<Request> ReadRequest(Arguments& arguments) {
  Request request;
  JFRW_ASSIGN_OR_RETURN(request.perf, arguments.TakeValue({"--perf"}));
  JFRW_ASSIGN_OR_RETURN(const auto output,
                        arguments.TakeValue({"-o", "--output"}));
  JFRW_ASSIGN_OR_RETURN(const auto pid, arguments.TakeValue({"--pid"}));
  JFRW_ASSIGN_OR_RETURN(request.recordings, arguments.Operands());
  if (request.recordings.empty() || !output) {
    return absl::InvalidArgumentError(
        "merge needs recordings and -o: jfrw merge a.jfr b.jfr -o out.jfr, or "
        "jfrw merge app.jfr --perf sched.txt -o out.jfr");
  }
  request.output = *output;
  if (!pid) return request;
  if (!request.perf) return absl::InvalidArgumentError("--pid needs --perf");
  int number = 0;
  if (!absl::SimpleAtoi(*pid, &number) || number <= 0) {
    return absl::InvalidArgumentError("--pid takes a process id, not " +
                                      Quote(*pid));
  }
  JFRW_ASSIGN_OR_RETURN(request.known_tids, ReadTidMap(number));
  return request;
}

bool MeasureTheSame(std::string_view a, std::string_view b) {
  const profile::EventSource* const first = profile::FindSource(a);
  const profile::EventSource* const second = profile::FindSource(b);
  if (first == nullptr || second == nullptr) return false;
  const profile::ViewSpec& view = profile::ViewListing(*first);
  return first == second || (view.name == profile::kAllocationView &&
                             &view == &profile::ViewListing(*second));
}

// The types that readers add up, of which both inputs have events from one
// process at one time.
std::vector<std::string_view> RecordedTwice(const InputSurvey& a,
                                            const InputSurvey& b) {
  const bool is_one_process =
      a.process == b.process &&
      ((a.jvm_start_millis != 0 && b.jvm_start_millis != 0) ||
       a.span.begin == b.span.begin);
  const bool overlap =
      std::max(a.span.begin, b.span.begin) < std::min(a.span.end, b.span.end);
  std::vector<std::string_view> types;
  if (!is_one_process || !overlap) return types;
  const auto add_those_in_both = [&](const InputSurvey& one, const InputSurvey& other) {
    for (const auto& [type, count] : one.event_counts) {
      const auto is_twin = [&, &name = type](const auto& entry) {
        return entry.second != 0 && MeasureTheSame(name, entry.first);
      };
      if (count != 0 && std::ranges::count(types, type) == 0 &&
          std::ranges::any_of(other.event_counts, is_twin))
        types.push_back(type);
    }
  };
  add_those_in_both(a, b);
  add_those_in_both(b, a);
  return types;
}

void SayCaveats(std::span<const rewrite::Input> inputs,
                const rewrite::Survey& survey) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string name = Quote(inputs[i].name);
    if (survey.inputs[i].cut_short)
      Say(absl::StrCat(name, ": ", profile::kCutShort));
    for (size_t earlier = 0; earlier < i; ++earlier) {
      const std::string types = absl::StrJoin(
          RecordedTwice(survey.inputs[earlier], survey.inputs[i]), ",");
      if (types.empty()) continue;
      Say(absl::StrCat(Quote(inputs[earlier].name), " and ", name,
                       " cover one process at one time, so readers count its "
                       "work twice; to count it once, first cut one of them "
                       "with --drop ",
                       types));
      break;
    }
  }
}

absl::StatusOr<int> Merge(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const Request request, ReadRequest(arguments));
  std::vector<std::string> other_inputs;
  if (request.perf) other_inputs.push_back(*request.perf);
  JFRW_ASSIGN_OR_RETURN(
      RewriteFiles files,
      RewriteFiles::Open(request.recordings, other_inputs, request.output));
  std::vector<rewrite::Input>& inputs = files.inputs();
  std::optional<OffCpuInput> off_cpu;
  if (request.perf) {
    JFRW_ASSIGN_OR_RETURN(
        off_cpu, OffCpuInput::Of(inputs[0], *request.perf, request.known_tids));
    inputs.push_back(off_cpu->input);
  }
  JFRW_ASSIGN_OR_RETURN(const rewrite::Survey survey,
                        rewrite::Survey::Of(inputs));
  JFRW_ASSIGN_OR_RETURN(const rewrite::Totals totals, files.Write(survey, {}));

  SayCaveats(inputs, survey);
  if (!off_cpu) {
    Say(absl::StrCat("merged ", totals.events, " events"));
    return 0;
  }
  Say(absl::StrCat("added ", survey.inputs.back().event_counts.at(kOffCpuEvent),
                   " off-CPU events for ", off_cpu->matched_threads, " of ",
                   off_cpu->all_threads, " threads"));
  for (const std::string& note : off_cpu->notes) Say(note);
  return 0;
}

}  // namespace

const Command kMerge = {
    "merge", "Join recordings, or add off-CPU events from perf to one",
    R"(Usage: jfrw merge FILE... [--perf TEXT [--pid PID]] -o OUT

Writes the events of every FILE as one recording on one timeline. A FILE is a
recording from any writer, or a repository's folder.

  -o, --output OUT  The new recording; compressed if the name ends in .zst
  --perf TEXT       The output of perf script. Adds a jfrw.OffCpu event for each
                    time that a thread of the first FILE left the CPU, with the
                    stack of the wall-clock sample or lock wait at that time.
                    That FILE must be on the monotonic clock, the default
  --pid PID         The program's pid on the host, if it is in a container and
                    still runs. Without it, sample times and names match threads

Examples:
  jfrw merge app.jfr jdk.jfr -o both.jfr

  jfrw start --wall 10ms -f app.jfr PID
  perf record -e dummy --switch-events -k CLOCK_MONOTONIC -p PID -- sleep 10
  jfrw stop PID
  perf script --ns --show-switch-events > sched.txt
  jfrw merge app.jfr --perf sched.txt -o out.jfr
)",
    Merge};

}  // namespace jfrw::cli
