#include "tools/cli/export/command.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "profile/profile.h"
#include "tools/cli/export/frames.h"
#include "tools/cli/export/gzip_writer.h"
#include "tools/cli/export/otlp_writer.h"
#include "tools/cli/export/pprof_writer.h"
#include "tools/cli/export/sample_store.h"
#include "tools/cli/export/source.h"
#include "tools/cli/filter_flags.h"
#include "tools/cli/input_files.h"
#include "tools/cli/output_file.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using internal::Quote;
using profile::Profile;
using Views = std::vector<const Profile::View*>;

enum class Format : uint8_t { kPprof, kOtlp };

struct Request {
  std::vector<std::string> inputs;
  std::string output;
  Format format = Format::kPprof;
  bool is_gzipped = false;
  std::vector<std::string> views;  // Empty for all.
  SampleStore::Options kept;
  bool lines = true;
  bool idle = true;
  Attributes attributes;
  profile::Filter filter;
};

// The values of a flag that may be repeated, or list them with commas.
absl::StatusOr<std::vector<std::string>> TakeList(Arguments& arguments,
                                                  std::string_view flag) {
  JFRW_ASSIGN_OR_RETURN(const auto values, arguments.TakeValues({flag}));
  std::vector<std::string> items;
  for (const std::string& value : values) {
    for (const std::string_view item : absl::StrSplit(value, ','))
      items.emplace_back(absl::StripAsciiWhitespace(item));
  }
  return items;
}

absl::Status TakeWithout(Arguments& arguments, Request& request) {
  JFRW_ASSIGN_OR_RETURN(const auto items, TakeList(arguments, "--without"));
  for (const std::string& item : items) {
    const std::string lower = absl::AsciiStrToLower(item);
    const std::string_view what = absl::StripSuffix(lower, "s");
    if (what == "thread") {
      request.kept.threads = false;
    } else if (what == "trace") {
      request.kept.ids = false;
    } else if (what == "span") {
      request.kept.ids = request.kept.span_names = false;
    } else if (what == "line") {
      request.lines = false;
    } else if (what == "idle") {
      request.idle = false;
    } else {
      return absl::InvalidArgumentError(
          "--without is threads, traces, spans, lines or idle, not " +
          Quote(item));
    }
  }
  return absl::OkStatus();
}

// `name` is the output's, in lower case.
absl::StatusOr<Format> ChooseFormat(const std::optional<std::string>& flag,
                                    std::string_view name) {
  name = absl::StripSuffix(name, ".gz");
  const bool is_protobuf = absl::ConsumeSuffix(&name, ".pb");
  const bool says_otlp = name.ends_with(".otlp");
  const bool says_pprof = name.ends_with(".pprof") || name.ends_with(".prof");
  if (!flag) {
    if (says_otlp) return Format::kOtlp;
    if (says_pprof || is_protobuf) return Format::kPprof;
    return absl::InvalidArgumentError(
        "give --format pprof or otlp, or end the output's name in .pb.gz or "
        ".otlp");
  }
  const std::string format =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(*flag));
  if (format != "pprof" && format != "otlp") {
    return absl::InvalidArgumentError("--format is pprof or otlp, not " +
                                      Quote(*flag));
  }
  if (format == "pprof" ? says_otlp : says_pprof) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the output's name says another format than --format ", format));
  }
  return format == "pprof" ? Format::kPprof : Format::kOtlp;
}

absl::StatusOr<Attributes> ParseAttributes(
    Format format, const std::optional<std::string>& service,
    const std::vector<std::string>& labels) {
  std::vector<std::pair<std::string, std::string>> pairs;
  if (format == Format::kOtlp)  // OpenTelemetry requires one, and names this.
    pairs.emplace_back("service.name", "unknown_service");
  for (const std::string& label : labels) {
    const std::pair<std::string_view, std::string_view> pair =
        absl::StrSplit(label, absl::MaxSplits('=', 1));
    pairs.emplace_back(absl::StripAsciiWhitespace(pair.first),
                       absl::StripAsciiWhitespace(pair.second));
    if (pairs.back().first.empty() || pairs.back().second.empty()) {
      return absl::InvalidArgumentError("--label is KEY=VALUE, not " +
                                        Quote(label));
    }
  }
  if (service) {
    pairs.emplace_back(
        format == Format::kOtlp ? "service.name" : "service_name",
        absl::StripAsciiWhitespace(*service));
    if (pairs.back().second.empty())
      return absl::InvalidArgumentError("--service needs a name");
  }
  return ToAttributes(pairs);
}

absl::StatusOr<Request> ParseRequest(Arguments& arguments) {
  Request request;
  JFRW_ASSIGN_OR_RETURN(const auto output,
                        arguments.TakeValue({"-o", "--output"}));
  JFRW_ASSIGN_OR_RETURN(const auto format, arguments.TakeValue({"--format"}));
  JFRW_ASSIGN_OR_RETURN(const auto service, arguments.TakeValue({"--service"}));
  JFRW_ASSIGN_OR_RETURN(const auto labels, arguments.TakeValues({"--label"}));
  JFRW_ASSIGN_OR_RETURN(request.views, TakeList(arguments, "--view"));
  JFRW_RETURN_IF_ERROR(TakeWithout(arguments, request));
  JFRW_ASSIGN_OR_RETURN(request.filter, TakeFilter(arguments));
  JFRW_ASSIGN_OR_RETURN(request.inputs, arguments.Operands());
  if (request.inputs.empty())
    return absl::InvalidArgumentError("give a recording");
  if (!output)
    return absl::InvalidArgumentError("give -o FILE, or -o - for stdout");
  request.output = *output;
  if (request.output == "-" && isatty(STDOUT_FILENO) != 0) {
    return absl::InvalidArgumentError(
        "will not write binary data to a terminal; redirect it");
  }
  JFRW_RETURN_IF_ERROR(CheckName(request.output, FileKind::kExport));
  const std::string name = absl::AsciiStrToLower(request.output);
  JFRW_ASSIGN_OR_RETURN(request.format, ChooseFormat(format, name));
  request.is_gzipped = request.format == Format::kPprof ? !name.ends_with(".pb")
                                                        : name.ends_with(".gz");
  JFRW_ASSIGN_OR_RETURN(request.attributes,
                        ParseAttributes(request.format, service, labels));
  return request;
}

absl::StatusOr<Views> ViewsFor(const Request& request, const Profile& profile) {
  const std::string source = NameOfInputs(request.inputs);
  if (request.views.empty())
    return ChooseViews(profile, std::nullopt, request.filter, source);
  Views chosen;
  for (const std::string& name : request.views) {
    const bool is_all = absl::EqualsIgnoreCase(name, "all");
    JFRW_ASSIGN_OR_RETURN(
        Views views,
        ChooseViews(profile, is_all ? std::nullopt : std::optional(name),
                    request.filter, source));
    if (!is_all) views.resize(1);
    for (const Profile::View* view : views) {
      if (std::ranges::find(chosen, view) == chosen.end())
        chosen.push_back(view);
    }
  }
  return chosen;
}

// What a reader of the totals must know.
std::vector<std::string> NotesOn(const ExportSource& source) {
  std::vector<std::string> notes;
  if (const std::string lost = ListLosses(source.profile); !lost.empty())
    notes.push_back("the recording lacks " + lost);
  for (const Profile::View* view : source.views) {
    for (const std::string& note : view->notes)
      notes.push_back(absl::StrCat(view->name, ": ", note));
  }
  return notes;
}

absl::Status Write(const Request& request, Profile& profile,
                   SampleStore& samples, ByteSink write) {
  JFRW_ASSIGN_OR_RETURN(Views views, ViewsFor(request, profile));
  // pprof can show a label as a frame, with -tagleaf. OTLP's viewers cannot.
  PrepareStacks(profile, /*class_is_frame=*/request.format == Format::kOtlp);
  const ExportSource source{profile, samples, std::move(views),
                            request.attributes, request.idle};
  std::vector<std::string> comments = NotesOn(source);
  for (const std::string& note : comments) Say(note);
  if (!request.filter.empty()) comments.push_back(request.filter.AsFlags());
  const auto produce = [&](ByteSink sink) {
    return request.format == Format::kPprof
               ? WritePprof(source, comments, sink)
               : WriteOtlp(source, kOtlpPartBytes, sink);
  };
  return request.is_gzipped ? WriteGzipped(produce, write) : produce(write);
}

absl::Status Convert(const Request& request, ByteSink write) {
  SampleStore samples(request.kept);
  JFRW_ASSIGN_OR_RETURN(
      Profile profile,
      ReadProfile(request.inputs, {.filter = request.filter,
                                   .lines = request.lines,
                                   .on_event = samples.Sink()}));
  JFRW_RETURN_IF_ERROR(
      CheckFilter(request.filter, profile, NameOfInputs(request.inputs)));
  return Write(request, profile, samples, write);
}

absl::Status Save(const Request& request) {
  JFRW_ASSIGN_OR_RETURN(const auto inputs, FilesOf(request.inputs));
  JFRW_ASSIGN_OR_RETURN(
      OutputFile file,
      OutputFile::Derive(request.output, FileKind::kExport, inputs));
  JFRW_RETURN_IF_ERROR(Convert(
      request, [&](std::string_view bytes) { return file.Append(bytes); }));
  return file.Publish();
}

absl::StatusOr<int> Export(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const Request request, ParseRequest(arguments));
  JFRW_RETURN_IF_ERROR(request.output == "-" ? Convert(request, WriteToStdout)
                                             : Save(request));
  return 0;
}

}  // namespace

const Command kExportCommand = {
    "export", "Convert recordings to pprof or OTLP",
    R"(Usage: jfrw export FILE... -o OUT [FLAGS] [FILTERS]

Writes the samples as a pprof profile or an OTLP request, with their threads,
spans and traces. Each FILE is a recording, a repository's folder, or - for
stdin.

  -o, --output OUT     The file to write, or - for stdout. pprof is gzipped
                       unless OUT ends in .pb, and OTLP if it ends in .gz.
  --format pprof|otlp  By default, pprof if OUT ends in .pb.gz, .pb or .pprof,
                       and otlp if it ends in .otlp or .otlp.gz.
  --view VIEW          cpu, wall, lock, offcpu, alloc, live, nativemem,
                       nativeleak, or the name of other samples. List several
                       with commas; viewers open on the first. By default, all
                       that FILE has.
  --without threads|traces|spans|lines|idle
                       Add up the samples that differ only in this, for a
                       smaller file. Without traces, spans keep their names.
                       Without idle, wall leaves out idle threads and jfrw's.
  --service NAME       The service's name.
  --label KEY=VALUE    Add a label to all samples. It may be repeated.

)" JFRW_FILTER_HELP R"(
Examples:
  jfrw export app.jfr -o app.pb.gz && go tool pprof -top app.pb.gz
  jfrw export app.jfr --view alloc,live --without traces -o heap.pb.gz
  jfrw export /var/lib/jfrw --from -5min --service shop -o shop.otlp
)",
    Export};

}  // namespace jfrw::cli
