#include "tools/cli/flame/command.h"

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "profile/process_roots.h"
#include "profile/profile.h"
#include "tools/cli/filter_flags.h"
#include "tools/cli/flame/collapsed.h"
#include "tools/cli/flame/page.h"
#include "tools/cli/flame/picture.h"
#include "tools/cli/input_files.h"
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
  std::vector<std::string> inputs;
  std::string output;
  FileKind kind = FileKind::kPage;
  std::optional<std::string> view;  // Nothing for the first that the file has.
  std::optional<std::string> title;
  Shape shape;
  bool lines = false;
  double min_percent = 0;
  ProcessRoots roots = ProcessRoots::kProgram;
  profile::Filter filter;
};

FileKind KindFor(std::string_view output) {
  const FileKind kind = KindNamedBy(output).value_or(FileKind::kPage);
  return kind == FileKind::kCollapsed || kind == FileKind::kPicture
             ? kind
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
  const bool needs_moments =
      request.kind == FileKind::kPage || request.shape.by_thread;
  JFRW_ASSIGN_OR_RETURN(
      Profile profile,
      ReadProfile(request.inputs,
                  {.filter = request.filter,
                   .detail = needs_moments ? profile::Detail::kStacks
                                           : profile::Detail::kTotals,
                   .lines = request.lines}));
  JFRW_RETURN_IF_ERROR(
      CheckFilter(request.filter, profile, NameOfInputs(request.inputs)));
  profile::AddProcessRoots(profile, request.roots);
  return profile;
}

absl::StatusOr<Request> ParseRequest(Arguments& arguments) {
  Request request;
  JFRW_ASSIGN_OR_RETURN(const auto output,
                        arguments.TakeValue({"-o", "--output"}));
  JFRW_ASSIGN_OR_RETURN(request.view, arguments.TakeValue({"--view"}));
  JFRW_ASSIGN_OR_RETURN(request.title, arguments.TakeValue({"--title"}));
  JFRW_ASSIGN_OR_RETURN(const auto width, arguments.TakeValue({"--minwidth"}));
  JFRW_ASSIGN_OR_RETURN(const auto split, arguments.TakeValue({"--split"}));
  JFRW_ASSIGN_OR_RETURN(request.roots, ParseSplit(split.value_or("program")));
  JFRW_ASSIGN_OR_RETURN(request.filter, TakeFilter(arguments));
  const bool collapsed = arguments.TakeFlag({"--collapsed"});
  request.shape = {.reversed = arguments.TakeFlag({"--reverse"}),
                   .by_thread = arguments.TakeFlag({"--threads"})};
  request.lines = arguments.TakeFlag({"--lines"});
  JFRW_ASSIGN_OR_RETURN(request.inputs, arguments.Operands());
  if (request.inputs.empty())
    return absl::InvalidArgumentError("give a recording");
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
  if (request.title && request.kind == FileKind::kCollapsed) {
    return absl::InvalidArgumentError(
        "--title is for the page; collapsed stacks have none");
  }
  JFRW_ASSIGN_OR_RETURN(request.min_percent,
                        ParseMinWidth(width.value_or("0")));
  return request;
}

std::string TitleOf(const Request& request, const Profile& profile) {
  std::vector<std::string> names = request.inputs;
  std::filesystem::path first = names[0];
  if (!first.has_filename()) first = first.parent_path();
  names[0] = first.filename().string();
  std::string title = NameOfInputs(names);
  if (!request.filter.empty()) title += " " + request.filter.AsFlags();
  return request.title.value_or(title) +
         (profile.losses.cut_short ? " (cut short)" : "");
}

absl::Status Render(const Request& request, const Profile& profile,
                    Write write) {
  const std::string source = NameOfInputs(request.inputs);
  JFRW_ASSIGN_OR_RETURN(const auto views, ChooseViews(profile, request.view,
                                                      request.filter, source));
  const bool collapsed = request.kind == FileKind::kCollapsed;
  JFRW_ASSIGN_OR_RETURN(const Labels labels,
                        Labels::Of(profile, collapsed, source));
  if (collapsed) {
    const View& default_view = profile.views.front();
    if (!request.view && views[0] != &default_view) {
      Say(absl::StrCat("no ", default_view.counted_as, "; writing the ",
                       views[0]->name, " view, in ", views[0]->UnitName()));
    }
    for (const std::string& note : views[0]->notes) Say(note);
    return WriteCollapsed(profile, labels, *views[0], request.shape, source,
                          write);
  }
  std::vector<Subject> subjects;
  for (const View* view : views)
    std::ranges::move(Subject::DrawnFor(*view), std::back_inserter(subjects));
  const DrawOptions options{TitleOf(request, profile), request.shape,
                            request.min_percent};
  return request.kind == FileKind::kPicture
             ? WritePicture(profile, labels, subjects[0], options, write)
             : WritePage(profile, labels, subjects, options, write);
}

absl::Status Save(const Request& request, const Profile& profile) {
  JFRW_ASSIGN_OR_RETURN(const auto inputs, FilesOf(request.inputs));
  JFRW_ASSIGN_OR_RETURN(
      OutputFile file,
      OutputFile::Derive(request.output, request.kind, inputs));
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

const Command kFlame = {"flame",
                        "Draw a flame graph, or write collapsed stacks",
                        R"(Usage: jfrw flame FILE... -o OUT [FLAGS] [FILTERS]

Writes one offline HTML page with a timeline, the threads and every view that
the recordings have. Each FILE is a recording, a repository's folder, or - for
stdin.

  -o, --output OUT     The file to write, or - for stdout. A name that ends in
                       .svg gets a still picture of one view.
  --view VIEW          cpu, wall, lock, offcpu, alloc, live, nativemem,
                       nativeleak, or the name of other samples, as
                       jdk.NativeMethodSample: the view to open on, or to
                       collapse. By default, the first of them that FILE has.
  --reverse            Start each stack at its leaf.
  --threads            Start each stack with its thread.
  --lines              Tell a method's lines apart.
  --title TEXT         The heading of the page or picture.
  --minwidth PERCENT   Leave narrower frames out of the page or picture.
  --split HOW          If FILE has several processes, start each stack with its
                       program (the default) or its process, or with no frame.
  --collapsed          Write a line for each stack, with its nanoseconds (wall,
                       lock, offcpu), bytes (the views of memory) or samples.
                       Implied if OUT ends in .collapsed, .folded or .txt.

)" JFRW_FILTER_HELP R"(
Examples:
  jfrw flame app.jfr -o app.html
  jfrw flame app.jfr.zst --minwidth 0.1 -o app.html
  jfrw flame app.jfr --from 90s --to 2min --reverse -o spike.svg
  jfrw flame app.jfr --collapsed --view lock -o -
  jfrw flame app.jfr --view nativeleak -o leaks.html
  jfrw flame app.jfr --view wall --slower-than 500ms -o slow.html
)",
                        Flame};

}  // namespace jfrw::cli
