#include "tools/cli/report/report.h"

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "profile/profile.h"
#include "profile/thread_pools.h"
#include "tools/cli/filter_flags.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/report/findings.h"
#include "tools/cli/report/json_report.h"
#include "tools/cli/report/method_match.h"
#include "tools/cli/report/text_report.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli::report {
namespace {

using profile::Profile;
using Views = std::vector<const Profile::View*>;

struct Request {
  std::vector<std::string> inputs;
  ReadOptions read;
  size_t top = 15;
  std::optional<std::string> view;
  std::optional<std::string> callers;
  bool json = false;
};

absl::StatusOr<Request> TakeRequest(Arguments& arguments) {
  Request request;
  JFRW_ASSIGN_OR_RETURN(const auto rows, arguments.TakeValue({"-n", "--top"}));
  if (rows && (!absl::SimpleAtoi(*rows, &request.top) || request.top == 0)) {
    return absl::InvalidArgumentError("--top takes a number above 0, not " +
                                      internal::Quote(*rows));
  }
  JFRW_ASSIGN_OR_RETURN(request.view, arguments.TakeValue({"--view"}));
  JFRW_ASSIGN_OR_RETURN(request.callers, arguments.TakeValue({"--callers"}));
  if (request.callers && absl::StripAsciiWhitespace(*request.callers).empty())
    return absl::InvalidArgumentError(
        "--callers takes a method's name, such as HashMap.get");
  JFRW_ASSIGN_OR_RETURN(request.read.filter, TakeFilter(arguments));
  request.read.lines = arguments.TakeFlag({"--lines"});
  request.read.detail =
      request.callers ? profile::Detail::kTotals : profile::Detail::kThreads;
  request.json = arguments.TakeFlag({"--json"});
  JFRW_ASSIGN_OR_RETURN(request.inputs, arguments.Operands());
  if (request.inputs.empty()) return arguments.OnlyOperand("FILE").status();
  return request;
}

// Goes by the locale's name, since a container often has no locale installed.
bool IsLocaleUtf8() {
  for (const char* const variable : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* const value = std::getenv(variable);
    if (value == nullptr || *value == '\0') continue;
    const std::string name = absl::AsciiStrToLower(value);
    return absl::StrContains(name, "utf-8") || absl::StrContains(name, "utf8");
  }
  return false;
}

absl::Status FindCallers(const Request& request, const Views& views,
                         Findings& findings) {
  JFRW_ASSIGN_OR_RETURN(
      MethodMatch match,
      MatchMethod(findings.profile, views, request.callers.value_or("")));
  // Idle threads are included, since the method may be where they wait.
  const Scale scale = Scale::Of(findings.profile, *match.view);
  findings.callers = {std::move(match.name), match.view, scale,
                      CallerTree::Of(findings.index, match.view->by_stack,
                                     match.methods, scale, request.top)};
  return absl::OkStatus();
}

// The overview is of the first view.
void FindTables(const Request& request, const Views& views,
                Findings& findings) {
  const auto pools = profile::ThreadPools::Of(findings.profile);
  const auto overview_of = [&](const BusyPart* busy) {
    return Overview::Of(busy, findings.index, pools, findings.filter,
                        request.top);
  };
  if (views.empty()) findings.overview = overview_of(nullptr);
  for (const Profile::View* const view : views) {
    const BusyPart busy(findings.profile, *view);
    if (view == views[0]) findings.overview = overview_of(&busy);
    findings.views.push_back(
        TablesOf(busy, findings.index, pools, request.top));
  }
  findings.spans = SpanTables::Of(findings.profile, request.top);
}

absl::StatusOr<int> Run(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const Request request, TakeRequest(arguments));
  const absl::StatusOr<Profile> profile =
      ReadProfile(request.inputs, request.read);
  if (absl::IsDataLoss(profile.status())) {
    return absl::DataLossError(absl::StrCat(
        profile.status().message(), "; jfrw repair may rescue part of it"));
  }
  JFRW_RETURN_IF_ERROR(profile.status());
  const profile::Filter& filter = request.read.filter;
  const std::string name = NameOfInputs(request.inputs);
  JFRW_RETURN_IF_ERROR(CheckFilter(filter, *profile, name));
  Views views = ViewsInOrder(*profile);
  if (request.view || (request.callers && views.empty())) {
    JFRW_ASSIGN_OR_RETURN(views,
                          ChooseViews(*profile, request.view, filter, name));
    views.resize(1);
  }
  if (request.read.lines &&
      std::ranges::none_of(profile->frames, [](const Profile::Frame& frame) {
        return frame.line > 0;
      }))
    Say(internal::Quote(name) +
        " has no line numbers, so --lines changes nothing");

  const CodeIndex index(*profile);
  Findings findings{*profile, filter, index};
  if (request.callers) {
    JFRW_RETURN_IF_ERROR(FindCallers(request, views, findings));
  } else {
    FindTables(request, views, findings);
  }
  const std::string report =
      request.json ? AsJson(findings) : AsText(findings, IsLocaleUtf8());
  if (std::fputs(report.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    return internal::SystemError("cannot write the report");
  return 0;
}

}  // namespace
}  // namespace jfrw::cli::report

namespace jfrw::cli {

const Command kReport = {"report", "List hot methods, threads, locks and leaks",
                         R"(Usage: jfrw report [OPTIONS] [FILTERS] FILE...

Says what to look at: load over time with its spikes, JIT warm-up, GC pauses,
thread pools and hot code. Tables of methods, threads, processes, waits, locks,
allocations, leaks and spans follow. A FILE may be any writer's, plain or
compressed, a repository's folder, or - for stdin. Several are read as one.

  -n, --top ROWS       How many rows each table has. The default is 15.
  --view VIEW          Only cpu, wall, lock, offcpu, alloc, live, nativemem or
                       nativeleak.
  --callers METHOD     Only the tree of this method's callers. Its package and
                       class may be left out, and * stands for anything.
  --lines              A row for each line of a method.
  --json               The same as JSON.

)" JFRW_FILTER_HELP R"(
Examples:
  jfrw report app.jfr --from 22s --to 25s
  jfrw report app.jfr --callers Pattern.compile --lines
  jfrw report app.jfr --view live
  jfrw report app.jfr --view wall --span 'GET /cart' --slower-than 500ms
)",
                         report::Run};

}  // namespace jfrw::cli
