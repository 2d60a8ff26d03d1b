#include "tools/cli/diff/command.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "tools/cli/diff/comparison.h"
#include "tools/cli/diff/page.h"
#include "tools/cli/diff/read_sides.h"
#include "tools/cli/diff/text.h"
#include "tools/cli/filter_flags.h"
#include "tools/cli/output_file.h"
#include "tools/cli/read_profile.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace diff {
namespace {

using internal::Quote;
using Inputs = BySide<std::vector<std::string>>;

constexpr int kRegression = 4;  // An exit status.

struct Request {
  Inputs inputs;
  profile::Filter filter;
  std::optional<std::string> view;
  std::optional<std::string> output;
  std::optional<Basis> basis;
  std::optional<double> fail_above;
  size_t changes = 20;  // How many rows to list.
  size_t others = 5;
};

absl::StatusOr<Basis> ParseBasis(std::string_view text) {
  const std::string word =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
  if (word == "second") return Basis::kSecond;
  if (word == "run") return Basis::kRun;
  if (word == "work") return Basis::kWork;
  return absl::InvalidArgumentError("--per is second, run or work, not " +
                                    Quote(text));
}

absl::StatusOr<double> ParsePercent(std::string_view text) {
  double percent = 0;
  if (absl::SimpleAtod(absl::StripSuffix(absl::StripAsciiWhitespace(text), "%"),
                       &percent) &&
      std::isfinite(percent) && percent >= 0) {
    return percent;
  }
  return absl::InvalidArgumentError(
      "--fail-above is a percentage of 0 or more, not " + Quote(text));
}

absl::StatusOr<Inputs> TakeInputs(Arguments& arguments) {
  std::vector<std::string>& words = arguments.words();
  const auto separator = std::ranges::find_if(words, [](std::string_view word) {
    return absl::EqualsIgnoreCase(word, "--vs");
  });
  const bool is_separated = separator != words.end();
  const ptrdiff_t before = is_separated ? separator - words.begin() : 1;
  if (is_separated) words.erase(separator);
  if (arguments.TakeFlag({"--vs"}))
    return absl::InvalidArgumentError("--vs is given twice; keep one");
  JFRW_ASSIGN_OR_RETURN(const auto all, arguments.Operands());
  if (before == 0 || std::ssize(all) <= before)
    return absl::InvalidArgumentError("give two recordings, BEFORE and AFTER");
  if (!is_separated && all.size() > 2) {
    return absl::InvalidArgumentError(
        "with more than two recordings, put --vs between BEFORE's and AFTER's");
  }
  if (std::ranges::count(all, "-") > 1)
    return absl::InvalidArgumentError("only one recording can be stdin");
  return Inputs{std::vector(all.begin(), all.begin() + before),
                std::vector(all.begin() + before, all.end())};
}

absl::StatusOr<Request> ParseRequest(Arguments& arguments) {
  Request request;
  JFRW_ASSIGN_OR_RETURN(request.output,
                        arguments.TakeValue({"-o", "--output"}));
  JFRW_ASSIGN_OR_RETURN(request.view, arguments.TakeValue({"--view"}));
  JFRW_ASSIGN_OR_RETURN(const auto per, arguments.TakeValue({"--per"}));
  JFRW_ASSIGN_OR_RETURN(const auto top, arguments.TakeValue({"-n", "--top"}));
  JFRW_ASSIGN_OR_RETURN(const auto fail, arguments.TakeValue({"--fail-above"}));
  JFRW_ASSIGN_OR_RETURN(request.filter, TakeFilter(arguments));
  JFRW_ASSIGN_OR_RETURN(request.inputs, TakeInputs(arguments));
  if (per) {
    JFRW_ASSIGN_OR_RETURN(request.basis, ParseBasis(*per));
  }
  if (fail) {
    JFRW_ASSIGN_OR_RETURN(request.fail_above, ParsePercent(*fail));
  }
  if (top) {
    if (!absl::SimpleAtoi(*top, &request.changes) || request.changes == 0) {
      return absl::InvalidArgumentError("--top is a positive number, not " +
                                        Quote(*top));
    }
    request.others = request.changes;
  }
  if (request.output)
    JFRW_RETURN_IF_ERROR(CheckName(*request.output, FileKind::kPage));
  return request;
}

absl::Status Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
      std::fflush(stdout) != 0) {
    return internal::SystemError("write to stdout");
  }
  return absl::OkStatus();
}

absl::Status Save(const Request& request, const Comparison& comparison,
                  const BySide<std::string>& names) {
  std::vector<std::string> inputs = request.inputs[kBefore];
  inputs.insert(inputs.end(), request.inputs[kAfter].begin(),
                request.inputs[kAfter].end());
  JFRW_ASSIGN_OR_RETURN(
      OutputFile file,
      OutputFile::Derive(request.output.value_or(""), FileKind::kPage, inputs));
  JFRW_RETURN_IF_ERROR(WritePage(comparison, names, [&](std::string_view text) {
    return file.Append(text);
  }));
  return file.Publish();
}

absl::StatusOr<int> Run(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const Request request, ParseRequest(arguments));
  JFRW_ASSIGN_OR_RETURN(
      const std::vector<Recording> recordings,
      ReadSides(request.inputs, request.filter, request.view));
  Comparison comparison = Comparison::Of(
      recordings, request.basis,
      /*keeps_jvm_threads=*/!request.filter.threads.empty(), request.others);
  if (comparison.samples.stacks.empty()) {
    return absl::NotFoundError(
        "there is nothing to compare but idle threads, the JIT compiler's and "
        "the profiler's; --thread selects the last two");
  }
  if (!request.filter.empty())
    comparison.notes.push_back("filtered by " + request.filter.AsFlags());
  const BySide<std::string> names = {NameOfInputs(request.inputs[kBefore]),
                                     NameOfInputs(request.inputs[kAfter])};
  if (request.output == "-") {
    JFRW_RETURN_IF_ERROR(WritePage(comparison, names, Print));
  } else {
    if (request.output) JFRW_RETURN_IF_ERROR(Save(request, comparison, names));
    JFRW_RETURN_IF_ERROR(Print(Text(comparison, names, request.changes)));
  }
  if (!request.fail_above || !comparison.Exceeds(*request.fail_above)) return 0;
  Say(comparison.totals[kBefore] == 0
          ? "AFTER has what BEFORE had none of, which is above any --fail-above"
          : absl::StrFormat(
                "the net change of %+.1f%% is above --fail-above %g",
                comparison.net_change, *request.fail_above));
  return kRegression;
}

}  // namespace
}  // namespace diff

const Command kDiff = {"diff", "Rank what changed between two recordings",
                       R"(Usage: jfrw diff BEFORE AFTER [FLAGS] [FILTERS]
       jfrw diff BEFORE... --vs AFTER... [FLAGS] [FILTERS]

Ranks what grew and shrank, and says which changes are larger than noise. Each
operand is one run: a file, a repository's folder, or - for stdin. Several runs
of a side show how much runs differ, which makes the verdict surer.

  --vs                 Stands between the runs of the two sides.
  --view VIEW          cpu, wall, lock, offcpu, alloc, live, nativemem,
                       nativeleak, or the name of other samples. By default,
                       the first of them that all the recordings have.
  --per second|run|work
                       Compare rates (equal load), totals (equal work), or
                       amounts relative to the code that did not change. By
                       default work, but second for lock and offcpu, and run
                       for live and nativeleak.
  --fail-above PERCENT
                       Exit with 4 if the changes that are larger than noise add
                       up to more than PERCENT of BEFORE's total.
  -n, --top N          List this many rows in each table.
  -o, --output OUT     Also draw it as one offline HTML page; - for stdout.

)" JFRW_FILTER_HELP R"(
Examples:
  jfrw diff before.jfr after.jfr
  jfrw diff before.jfr after.jfr --view alloc -o diff.html
  jfrw diff main/*.jfr --vs branch/*.jfr --from 30s --fail-above 5
)",
                       diff::Run};

}  // namespace jfrw::cli
