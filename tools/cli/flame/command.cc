#include "tools/cli/flame/command.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "profile/process_roots.h"
#include "profile/profile.h"
#include "tools/cli/filter_flags.h"
#include "tools/cli/flame/graph.h"
#include "tools/cli/flame/page.h"
#include "tools/cli/output_file.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using profile::ProcessRoots;
using profile::Profile;
using View = Profile::View;
using Write = absl::FunctionRef<absl::Status(std::string_view)>;

struct Request {
  std::string input;
  std::string output;
  FileKind kind = FileKind::kPage;
  std::optional<std::string> view;  // Nothing for the first that the file has.
  double min_percent = 0;
  ProcessRoots roots = ProcessRoots::kProgram;
  profile::Filter filter;
};

FileKind KindFor(std::string_view output) {
  return KindNamedBy(output) == FileKind::kCollapsed ? FileKind::kCollapsed
                                                     : FileKind::kPage;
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

absl::StatusOr<ProcessRoots> ParseSplit(std::string_view text) {
  if (text == "program") return ProcessRoots::kProgram;
  if (text == "process") return ProcessRoots::kProcess;
  if (text == "no") return ProcessRoots::kNone;
  return absl::InvalidArgumentError("--split is program, process or no, not " +
                                    internal::Quote(text));
}

absl::StatusOr<Profile> Read(const Request& request) {
  JFRW_ASSIGN_OR_RETURN(Profile profile,
                        ReadProfile({request.input}, {request.filter}));
  JFRW_RETURN_IF_ERROR(CheckFilter(request.filter, profile, request.input));
  profile::AddProcessRoots(profile, request.roots);
  return profile;
}

absl::StatusOr<Request> ParseRequest(Arguments& arguments) {
  Request request;
  JFRW_ASSIGN_OR_RETURN(const auto output,
                        arguments.TakeValue({"-o", "--output"}));
  JFRW_ASSIGN_OR_RETURN(request.view, arguments.TakeValue({"--view"}));
  JFRW_ASSIGN_OR_RETURN(const auto width, arguments.TakeValue({"--minwidth"}));
  JFRW_ASSIGN_OR_RETURN(const auto split, arguments.TakeValue({"--split"}));
  JFRW_ASSIGN_OR_RETURN(request.roots, ParseSplit(split.value_or("program")));
  JFRW_ASSIGN_OR_RETURN(request.filter, TakeFilter(arguments));
  const bool collapsed = arguments.TakeFlag({"--collapsed"});
  JFRW_ASSIGN_OR_RETURN(request.input, arguments.OnlyOperand("a recording"));
  if (!output) {
    return absl::InvalidArgumentError("give -o FILE, or -o - for stdout");
  }
  request.output = *output;
  request.kind = collapsed ? FileKind::kCollapsed : KindFor(*output);
  JFRW_RETURN_IF_ERROR(CheckName(request.output, request.kind));
  if (width && request.kind == FileKind::kCollapsed) {
    return absl::InvalidArgumentError(
        "--minwidth is for the page; collapsed stacks are always whole");
  }
  JFRW_ASSIGN_OR_RETURN(request.min_percent,
                        ParseMinWidth(width.value_or("0")));
  return request;
}

// What the page draws for the wall clock. Idle threads would bury the rest, so
// they have a graph of their own.
std::vector<View> SplitWallClock(const View& wall) {
  using enum profile::Activity;
  std::vector<View> parts;
  const auto add = [&](std::string_view title, View part) {
    if (part.Amount(part.total) == 0) return;
    part.title = title;
    parts.push_back(std::move(part));
  };
  add(wall.title, wall.Part({kRunning, kWaiting}));
  View running = wall.Part({kRunning});
  View waiting = wall.Part({kWaiting});
  if (running.total.count > 0 && waiting.total.count > 0) {
    add("Running", std::move(running));
    add("Waiting", std::move(waiting));
  }
  add("Idle threads", wall.Part({kIdle, kProfiler}));
  return parts;
}

absl::Status Render(const Request& request, const Profile& profile,
                    Write write) {
  JFRW_ASSIGN_OR_RETURN(
      const auto views,
      ChooseViews(profile, request.view, request.filter, request.input));
  const bool collapsed = request.kind == FileKind::kCollapsed;
  JFRW_ASSIGN_OR_RETURN(const Labels labels,
                        Labels::Of(profile, collapsed, request.input));
  if (collapsed) {
    const View& default_view = profile.views.front();
    if (!request.view && views[0] != &default_view) {
      Say(absl::StrCat("no ", default_view.counted_as, "; writing the ",
                       views[0]->name, " view, in ", views[0]->UnitName()));
    }
    for (const std::string& note : views[0]->notes) Say(note);
    return Collapse(profile, labels, *views[0], request.input, write);
  }
  std::vector<FlameGraph> graphs;
  const auto draw = [&](const View& view) {
    graphs.push_back(
        MakeFlameGraph(profile, labels, view, request.min_percent));
    if (!graphs.back().hidden.empty()) Say(graphs.back().hidden);
  };
  std::vector<View> wall_parts;
  for (const View* view : views) {
    if (view->by_activity.empty()) {
      draw(*view);
      continue;
    }
    wall_parts = SplitWallClock(*view);
    std::ranges::for_each(wall_parts, draw);
  }
  std::string title = std::filesystem::path(request.input).filename().string();
  if (!request.filter.empty()) title += " " + request.filter.AsFlags();
  if (profile.losses.cut_short) title += " (cut short)";
  return write(FlamePage(title, graphs));
}

absl::Status WriteToStdout(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
      std::fflush(stdout) != 0) {
    return internal::SystemError("write to stdout");
  }
  return absl::OkStatus();
}

absl::Status Save(const Request& request, const Profile& profile) {
  JFRW_ASSIGN_OR_RETURN(
      OutputFile file,
      OutputFile::Derive(request.output, request.kind, {request.input}));
  JFRW_RETURN_IF_ERROR(Render(request, profile, [&](std::string_view text) {
    return file.Append(text);
  }));
  return file.Publish();
}

absl::StatusOr<int> Flame(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const Request request, ParseRequest(arguments));
  JFRW_ASSIGN_OR_RETURN(const Profile profile, Read(request));
  if (profile.losses.cut_short) Say(profile::kCutShort);
  JFRW_RETURN_IF_ERROR(request.output == "-"
                           ? Render(request, profile, WriteToStdout)
                           : Save(request, profile));
  return 0;
}

}  // namespace

bool NamesFlameOutput(std::string_view path) {
  return KindNamedBy(path) == KindFor(path);
}

absl::Status CheckFlameOutput(const std::string& path) {
  return CheckOutput(path, KindFor(path));
}

absl::Status WriteFlame(const std::string& recording,
                        const std::string& output) {
  const Request request{recording, output, KindFor(output)};
  JFRW_ASSIGN_OR_RETURN(const Profile profile, Read(request));
  return Save(request, profile);
}

const Command kFlame = {"flame",
                        "Draw a flame graph, or write collapsed stacks",
                        R"(Usage: jfrw flame FILE -o OUT [FLAGS] [FILTERS]

Writes one offline HTML page with every view that FILE has.

  -o, --output OUT     The file to write, or - for stdout.
  --view VIEW          cpu, wall, lock, offcpu, alloc, live, nativemem,
                       nativeleak, or the name of other samples, as
                       jdk.NativeMethodSample: the view to open on, or to
                       collapse. By default, the first of them that FILE has.
  --minwidth PERCENT   Leave narrower frames out of the page.
  --split HOW          If FILE has several processes, start each stack with its
                       program (the default) or its process, or with no frame.
  --collapsed          Write a line for each stack, with its nanoseconds (wall,
                       lock, offcpu), bytes (the views of memory) or samples.
                       Implied if OUT ends in .collapsed, .folded or .txt.

)" JFRW_FILTER_HELP R"(
Examples:
  jfrw flame app.jfr -o app.html
  jfrw flame app.jfr.zst --minwidth 0.1 -o app.html
  jfrw flame app.jfr --collapsed --view lock -o -
  jfrw flame app.jfr --view nativeleak -o leaks.html
  jfrw flame app.jfr --view wall --slower-than 500ms -o slow.html
)",
                        Flame};

}  // namespace jfrw::cli
