#include "tests/support/readers.h"

#include <algorithm>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "tests/support/agreement.h"
#include "tests/support/dump.h"
#include "tests/support/files.h"
#include "tests/support/jdks.h"
#include "tests/support/reader_jvm.h"

namespace jfrw::test {
namespace {

constexpr char kGrafana[] = "../grafana/grafana";

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

// `jfr view` prints these and still exits with 0.
bool HasViewError(std::string_view out) {
  return absl::StrContains(out, "Can't find event type") ||
         absl::StrContains(out, "Missing event found for");
}

// Runs jobs on one file, and gives their results by name.
class Readings {
 public:
  Readings(int jdk, const std::string& path, std::vector<std::string> names)
      : names_(std::move(names)), jvm_(jdk, Jobs(path)) {}

  std::map<std::string, Recording> Finish() {
    std::vector<Recording> results = jvm_.Finish();
    std::map<std::string, Recording> by_name;
    for (size_t i = 0; i < names_.size(); ++i) {
      by_name[names_[i]] = std::move(results.at(i));
    }
    return by_name;
  }

 private:
  std::vector<ReaderJob> Jobs(const std::string& path) const {
    std::vector<ReaderJob> jobs;
    jobs.reserve(names_.size());
    for (const std::string& name : names_) jobs.push_back({name, path});
    return jobs;
  }

  const std::vector<std::string> names_;
  ReaderJvm jvm_;
};

std::optional<std::string> CompareSummary(const Recording& expected,
                                          const Recording& summary) {
  std::map<std::string, std::pair<int64_t, int64_t>> counts;
  for (const ReadEvent& event : expected.events) ++counts[event.type].first;
  for (const ReadEvent& row : summary.events) {
    counts[row.type].second += row.Int("count");
  }
  // The summary also counts these records, which are not events.
  for (const char* type :
       {"jdk.Metadata", "jdk.Checkpoint", "jdk.CheckPoint"}) {
    counts.erase(type);
  }
  for (const auto& [type, count] : counts) {
    if (count.first != count.second) {
      return absl::StrCat(type, ": ", count.second, " events instead of ",
                          count.first);
    }
  }
  return std::nullopt;
}

std::optional<std::string> CompareCollapsed(const Recording& expected,
                                            const Recording& collapsed) {
  const int64_t got = collapsed.events.at(0).Int("count");
  int64_t want = 0;
  for (const ReadEvent& event : expected.events) {
    if (event.stack.empty() || ConverterType(event.type) != "sample") continue;
    want += event.fields.contains("samples") ? event.Int("samples") : 1;
  }
  if (got == want) return std::nullopt;
  return absl::StrCat(got, " samples with a stack instead of ", want);
}

}  // namespace

Recording ReadWith(Reader reader, const std::string& path) {
  return std::move(ReadAllWith(reader, {path}).at(0));
}

std::vector<Recording> ReadAllWith(Reader reader,
                                   const std::vector<std::string>& paths) {
  if (reader == Reader::kGrafana) {
    std::vector<std::string> argv = paths;
    argv.insert(argv.begin(), Runfile(kGrafana));
    return ParseDump(RunOrThrow(argv).out);
  }
  std::vector<ReaderJob> jobs;
  jobs.reserve(paths.size());
  for (const std::string& path : paths) {
    jobs.push_back({reader == Reader::kJmc ? "jmc" : "jdk", path});
  }
  return ReaderJvm(reader == Reader::kJdk25 ? 25 : 17, jobs).Finish();
}

std::map<std::string, int64_t> ConvertToCollapsed(
    const std::string& path, const std::vector<std::string>& flags) {
  const TempDir scratch;
  const std::string output = scratch.Path("out.collapsed");
  std::vector<std::string> argv = QuickJava(25);
  argv.insert(argv.end(), {"-jar", MavenJar("jfr-converter")});
  argv.insert(argv.end(), flags.begin(), flags.end());
  argv.insert(argv.end(), {"--output", "collapsed", path, output});
  RunOrThrow(argv, Utf8Locale());

  std::map<std::string, int64_t> counts;
  for (const std::string_view line :
       absl::StrSplit(ReadFile(output), '\n', absl::SkipEmpty())) {
    const size_t space = line.rfind(' ');
    counts[std::string(line.substr(0, space))] +=
        std::stoll(std::string(line.substr(space + 1)));
  }
  return counts;
}

ProcessResult RunJfr(int jdk, const std::vector<std::string>& args) {
  std::vector<std::string> argv = QuickJava(jdk);
  argv[0] = JdkTool(jdk, "jfr");
  for (size_t i = 1; i < argv.size(); ++i) argv[i].insert(0, "-J");
  argv.insert(argv.end(), args.begin(), args.end());
  ProcessResult result = Run(argv, Utf8Locale());
  const bool is_view = !args.empty() && args[0] == "view";
  if (result.exit_code != 0 || !result.err.empty() ||
      (is_view && HasViewError(result.out))) {
    throw std::runtime_error(Describe(absl::StrJoin(argv, " "), result));
  }
  return result;
}

std::map<std::string, JmcRuleResult> JmcRules(const std::string& path) {
  const std::vector<Recording> results =
      ReaderJvm(17, {{"jmc-rules", path}}).Finish();
  std::map<std::string, JmcRuleResult> rules;
  for (const ReadEvent& row : results.at(0).events) {
    rules[row.type] = {row.Text("severity"), row.Text("summary")};
  }
  return rules;
}

Recording ReadEverywhere(const std::string& path) {
  if (kIsSanitized) return ReadWith(Reader::kJdk25, path);
  // Side by side, with about half of the work each.
  Readings jvm25(25, path, {"jdk", "summary", "print", "view", "scrub"});
  Readings jvm17(17, path,
                 {"jdk", "summary", "print", "jmc", "converter", "collapsed"});
  std::map<std::string, Recording> on25 = jvm25.Finish();
  std::map<std::string, Recording> on17 = jvm17.Finish();

  Recording& jdk25 = on25["jdk"];
  const auto require = [&](std::string_view reader,
                           const std::optional<std::string>& difference) {
    if (!difference) return;
    throw std::runtime_error(absl::StrCat(reader, " disagrees with JDK 25 on ",
                                          path, ": ", *difference));
  };
  require("JDK 17", FindDisagreement(jdk25, on17["jdk"]));
  require("jfr summary of JDK 17", CompareSummary(jdk25, on17["summary"]));
  require("jfr summary of JDK 25", CompareSummary(jdk25, on25["summary"]));
  require("the output of jfr scrub", FindDisagreement(jdk25, on25["scrub"]));
  // JMC merges the threads that have shared an OS id.
  require("JMC", FindDisagreement(jdk25, on17["jmc"],
                                  {.threads = false, .hidden_frames = false}));
  require("the converter",
          FindDisagreement(jdk25, on17["converter"],
                           {.threads = false, .as_converter = true}));
  require("the converter's collapsed output",
          CompareCollapsed(jdk25, on17["collapsed"]));
  // It alone refuses the pad that overshoots its chunk between two of our
  // writes. The others have shown by now that no event's size is wrong.
  const ProcessResult grafana = Run({Runfile(kGrafana), path});
  if (!absl::StrContains(grafana.err, "invalid event size")) {
    if (grafana.exit_code != 0)
      throw std::runtime_error(Describe("Grafana's parser", grafana));
    require("Grafana's parser",
            FindDisagreement(jdk25, ParseDump(grafana.out).at(0),
                             {.threads = false, .as_grafana = true}));
  }
  return std::move(jdk25);
}

}  // namespace jfrw::test
