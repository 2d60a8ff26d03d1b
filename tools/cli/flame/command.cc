#include "tools/cli/flame/command.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "profile/process_roots.h"
#include "profile/profile.h"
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
  JFRW_ASSIGN_OR_RETURN(Profile profile, ReadProfile(request.input));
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

// Those with something to draw, starting with the one asked for.
absl::StatusOr<std::vector<const View*>> ViewsToDraw(const Profile& profile,
                                                     const Request& request) {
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
  if (request.view) {
    const auto asked = std::ranges::find_if(views, [&](const View* view) {
      return absl::EqualsIgnoreCase(view->name, *request.view);
    });
    if (asked == views.end()) {
      return absl::InvalidArgumentError(
          absl::StrCat("--view is one of ", list(), ", not ",
                       internal::Quote(*request.view)));
    }
    std::rotate(views.begin(), asked, asked + 1);
  }
  const bool lacks_view = request.view && is_empty(views[0]);
  const std::string lacking =
      lacks_view ? absl::StrCat("the ", views[0]->name, " view") : "any view";
  std::erase_if(views, is_empty);
  if (!lacks_view && !views.empty()) return views;
  return absl::NotFoundError(absl::StrCat(
      internal::Quote(request.input), " has nothing for ", lacking,
      views.empty() ? "; it has " + profile::ListEvents(profile.event_counts)
                    : "; give --view one of " + list()));
}

absl::Status Render(const Request& request, const Profile& profile,
                    Write write) {
  JFRW_ASSIGN_OR_RETURN(const auto views, ViewsToDraw(profile, request));
  const bool collapsed = request.kind == FileKind::kCollapsed;
  JFRW_ASSIGN_OR_RETURN(const Labels labels,
                        Labels::Of(profile, collapsed, request.input));
  if (collapsed) {
    const View& default_view = profile.views.front();
    if (!request.view && views[0] != &default_view) {
      Say(absl::StrCat("no ", default_view.counted_as, "; writing the ",
                       views[0]->name, " view, in ",
                       views[0]->timed ? "nanoseconds" : "samples"));
    }
    return Collapse(profile, labels, *views[0], request.input, write);
  }
  std::vector<FlameGraph> graphs;
  for (const View* view : views) {
    graphs.push_back(
        MakeFlameGraph(profile, labels, *view, request.min_percent));
    if (!graphs.back().hidden.empty()) Say(graphs.back().hidden);
  }
  std::string title = std::filesystem::path(request.input).filename().string();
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
                        R"(Usage: jfrw flame FILE -o OUT [FLAGS]

Writes one offline HTML page with every view that FILE has.

  -o, --output OUT     The file to write, or - for stdout.
  --view VIEW          cpu, wall, lock, offcpu, or the name of other samples, as
                       jdk.NativeMethodSample: the view to open on, or to
                       collapse. By default, the first of them that FILE has.
  --minwidth PERCENT   Leave narrower frames out of the page.
  --split HOW          If FILE has several processes, start each stack with its
                       program (the default) or its process, or with no frame.
  --collapsed          Write a line for each stack, with its nanoseconds (wall,
                       lock, offcpu) or samples. Implied if OUT ends in
                       .collapsed, .folded or .txt.

Examples:
  jfrw flame app.jfr -o app.html
  jfrw flame app.jfr.zst --minwidth 0.1 -o app.html
  jfrw flame app.jfr --collapsed --view lock -o -
)",
                        Flame};

}  // namespace jfrw::cli
