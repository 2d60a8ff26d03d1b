#include "tools/cli/flame/command.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "tools/cli/flame/graph.h"
#include "tools/cli/flame/page.h"
#include "tools/cli/output_file.h"
#include "tools/cli/profile/profile.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

constexpr FlameView kViews[] = {
    {"cpu", "CPU", &Profile::cpu, false},
    {"lock", "Lock", &Profile::lock, true},
    {"offcpu", "Off-CPU", &Profile::off_cpu, true},
};

struct Request {
  std::string input;
  std::string output;
  bool collapsed = false;
  const FlameView* view = nullptr;  // Null for whichever the file has.
  double min_percent = 0;
};

absl::StatusOr<const FlameView*> ParseView(std::string_view flag) {
  for (const FlameView& view : kViews) {
    if (absl::EqualsIgnoreCase(flag, view.flag)) return &view;
  }
  return absl::InvalidArgumentError("--view is cpu, lock or offcpu, not " +
                                    internal::Quote(flag));
}

absl::StatusOr<double> ParseMinWidth(std::string_view text) {
  double percent = 0;
  if (absl::SimpleAtod(absl::StripSuffix(text, "%"), &percent) &&
      percent >= 0 && percent <= 100) {
    return percent;
  }
  return absl::InvalidArgumentError(
      "--minwidth is a percentage from 0 to 100, not " + internal::Quote(text));
}

absl::StatusOr<Request> ParseRequest(Arguments& arguments) {
  Request request;
  JFRW_ASSIGN_OR_RETURN(const auto output,
                        arguments.TakeValue({"-o", "--output"}));
  JFRW_ASSIGN_OR_RETURN(const auto view, arguments.TakeValue({"--view"}));
  JFRW_ASSIGN_OR_RETURN(const auto width, arguments.TakeValue({"--minwidth"}));
  request.collapsed = arguments.TakeFlag({"--collapsed"});
  JFRW_ASSIGN_OR_RETURN(request.input, arguments.OnlyOperand("a recording"));
  if (!output) {
    return absl::InvalidArgumentError("give -o FILE, or -o - for stdout");
  }
  request.output = *output;
  request.collapsed |= absl::EndsWithIgnoreCase(*output, ".collapsed") ||
                       absl::EndsWithIgnoreCase(*output, ".txt");
  if (view) {
    JFRW_ASSIGN_OR_RETURN(request.view, ParseView(*view));
  }
  if (width && request.collapsed) {
    return absl::InvalidArgumentError(
        "--minwidth is for the page; collapsed stacks are always whole");
  }
  JFRW_ASSIGN_OR_RETURN(request.min_percent,
                        ParseMinWidth(width.value_or("0")));
  return request;
}

// Those with something to draw, starting with the one asked for.
absl::StatusOr<std::vector<FlameView>> ViewsOf(const Profile& profile,
                                               const Request& request) {
  std::vector<FlameView> views;
  for (const FlameView& view : kViews) {
    const Weight& total = (profile.*view.events).total;
    if ((view.timed ? total.nanos : total.count) == 0) continue;
    views.insert(&view == request.view ? views.begin() : views.end(), view);
  }
  if (views.empty() ||
      (request.view != nullptr && views[0].flag != request.view->flag)) {
    return absl::NotFoundError(absl::StrCat(
        internal::Quote(request.input), " has nothing for the ",
        request.view != nullptr ? request.view->flag : "cpu, lock or offcpu",
        " view; it has ", ListEvents(profile)));
  }
  return views;
}

absl::StatusOr<std::string> Render(const Request& request) {
  JFRW_ASSIGN_OR_RETURN(const Profile profile, ReadProfile(request.input));
  JFRW_ASSIGN_OR_RETURN(const auto views, ViewsOf(profile, request));
  if (request.collapsed) {
    if (request.view == nullptr && views[0].timed) {
      Say(absl::StrCat("no CPU samples; writing the ", views[0].flag,
                       " view, in nanoseconds"));
    }
    return Collapse(profile, views[0]);
  }
  std::vector<FlameGraph> graphs;
  for (const FlameView& view : views) {
    graphs.push_back(MakeFlameGraph(profile, view, request.min_percent));
    if (!graphs.back().hidden.empty()) Say(graphs.back().hidden);
  }
  return FlamePage(std::filesystem::path(request.input).filename().string(),
                   graphs);
}

absl::StatusOr<int> Flame(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const Request request, ParseRequest(arguments));
  JFRW_ASSIGN_OR_RETURN(const std::string text, Render(request));
  if (request.output == "-") {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
        std::fflush(stdout) != 0) {
      return internal::SystemError("write to stdout");
    }
    return 0;
  }
  JFRW_ASSIGN_OR_RETURN(OutputFile file,
                        OutputFile::Create(request.output, {request.input}));
  JFRW_RETURN_IF_ERROR(file.Append(text));
  JFRW_RETURN_IF_ERROR(file.Publish());
  return 0;
}

}  // namespace

const Command kFlame = {"flame",
                        "Draw a flame graph, or write collapsed stacks",
                        R"(Usage: jfrw flame FILE -o OUT [FLAGS]

Writes one offline page with the CPU, lock and off-CPU views that FILE has.

  -o, --output OUT     The file to write, or - for stdout.
  --view VIEW          cpu, lock or offcpu: the view to open on, or to collapse.
                       By default, the first of them that FILE has.
  --minwidth PERCENT   Leave narrower frames out of the page.
  --collapsed          Write a line for each stack, with its samples (cpu) or
                       nanoseconds. Implied if OUT ends in .collapsed or .txt.

Examples:
  jfrw flame app.jfr -o app.html
  jfrw flame app.jfr.zst --minwidth 0.1 -o app.html
  jfrw flame app.jfr --collapsed --view lock -o -
)",
                        Flame};

}  // namespace jfrw::cli
