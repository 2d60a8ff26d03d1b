// The bytes add up, and every reader finds the same totals.

#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_approx.hpp"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/samplers/jvm/alloc/steps.h"
#include "tests/support/reader_jvm.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;

int64_t Converted(const std::string& path, const char* flag) {
  int64_t sum = 0;
  for (const auto& row : ConvertToCollapsed(path, {flag, "--total"}))
    sum += row.second;
  return sum;
}

TEST_CASE("bytes add up by site and thread, and escape analysis still works") {
  // The JVM's own sampling is most biased for objects near the TLAB's size.
  const int jdk = GENERATE(11, 17, 21, 25);
  CAPTURE(jdk);
  constexpr int kInterval = 32 << 10;
  constexpr int kSamples = 4000;  // For each site: 10% is 6 standard errors.
  const TempDir dir;
  const std::string path = dir.Path("sites.jfr");
  const std::string out =
      RunJava(
          jdk,
          {AgentFlag(absl::StrCat("start,alloc=", kInterval, ",file=", path)),
           "-XX:TLABSize=64k", "-XX:-ResizeTLAB", "-Xmx128m", "-cp", Programs(),
           "Sites", absl::StrCat(kInterval), absl::StrCat(kSamples)})
          .out;
  const Recording recording = ReadWith(Reader::kJdk25, path);
  CHECK(recording.Count("jdk.DataLoss") == 0);
  std::map<std::string, double> by_site;
  std::map<std::string, double> by_thread;
  double on_virtual_threads = 0;
  for (const ReadEvent& event : recording.events) {
    if (event.type != kSample) continue;
    const double weight = event.Double("weight");
    by_thread[event.thread.value().java_name] += weight;
    if (event.stack.size() < 2 || event.stack[0].method != "fill" ||
        event.Text("objectClass") != "[B")
      continue;
    by_site[event.stack[1].method] += weight;
    if (event.thread.value().is_virtual) on_virtual_threads += weight;
  }
  const auto about = [](int64_t bytes) {
    return Catch::Approx(static_cast<double>(bytes)).epsilon(0.1);
  };
  for (const char* site : {"tiny", "small", "half", "near", "huge", "brief"}) {
    CAPTURE(site);
    CHECK(by_site[site] == about(Reported(out, site)));
  }
  CHECK(by_thread["mixed"] == about(Reported(out, "mixed")));
  if (jdk >= 21) {
    CHECK(by_site["inVirtual"] == about(int64_t{kInterval} * kSamples));
    CHECK(on_virtual_threads == by_site["inVirtual"]);
  }
  CHECK(Reported(out, "escaped") < 100'000);
}

TEST_CASE("each reader finds one snapshot and the same bytes after two dumps") {
  const TempDir dir;
  const std::string path = dir.Path("whole.jfr");
  const std::string second = dir.Path("second.jfr");
  RunJava(25,
          Steps({AgentFlag("start,alloc=2k,live,context,file=" + path)},
                {"span", "keep", "churn", "dump,file=" + dir.Path("first.jfr"),
                 "keep", "churn", "dump,file=" + second, "keep", "churn"}));
  const Recording whole = ReadEverywhere(path);
  const Recording dumped = ReadWith(Reader::kJdk17, second);
  const std::vector<Recording> jmc =
      ReaderJvm(17, {{"jmc-memory", path}, {"jmc-memory", second}}).Finish();
  for (const bool is_dump : {false, true}) {
    CAPTURE(is_dump);
    const Recording& recording = is_dump ? dumped : whole;
    const std::string& file = is_dump ? second : path;
    const int64_t arrays = (is_dump ? 2 : 3) * kArrays;
    CHECK(Arrays(recording, kSample, "keep") == arrays);
    CHECK(Arrays(recording, kSample, "churn") == arrays);
    CHECK(Arrays(recording, kLive, "keep") == arrays);
    CHECK(Arrays(recording, kOld, "keep") == arrays);
    CHECK(Arrays(recording, kLive, "churn") == 0);
    CHECK(Bytes(In(recording, kLive, "keep")) ==
          Catch::Approx(arrays * kArrayBytes).epsilon(0.01));

    const int64_t allocated = Bytes(In(recording, kSample));
    const auto live = static_cast<int64_t>(recording.Count(kLive));
    CHECK(Converted(file, "--alloc") == allocated);
    CHECK(Converted(file, "--live") == Bytes(In(recording, kLive)));
    CHECK(jmc.at(is_dump).events.at(0).Int("allocated") == allocated);
    CHECK(jmc.at(is_dump).events.at(0).Int("live") == live);
    const std::string grafana =
        RunOrThrow({Runfile("../grafana/grafana"), "--memory", file}).out;
    CHECK(Reported(grafana, "allocated") == allocated);
    CHECK(Reported(grafana, "live") == live);
  }
  CHECK(In(whole, kSample, "keep").back().Text("spanNameText") == "request");
  CHECK(In(whole, kOld, "keep").back().Int("arrayElements") ==
        kArrayBytes - 16);

  const auto row_of_keep = [&](const char* view) {
    const std::string out =
        RunJfr(25, {"view", "--width", "150", view, path}).out;
    const size_t row = out.find("Steps.keep()");
    INFO(out);
    REQUIRE(row != std::string::npos);
    return Strings(absl::StrSplit(out.substr(row, out.find('\n', row) - row),
                                  ' ', absl::SkipEmpty()));
  };
  CHECK(std::stod(row_of_keep("allocation-by-site").back()) ==
        Catch::Approx(100.0 * Bytes(In(whole, kSample, "keep")) /
                      Bytes(In(whole, kSample)))
            .margin(0.5));
  CHECK(row_of_keep("memory-leaks-by-site").back() == "MB");
  const auto rules = JmcRules(path);
  CHECK_THAT(rules.at("Allocations.thread").summary, ContainsSubstring("main"));
  CHECK_THAT(rules.at("Allocations.class").summary, ContainsSubstring("[]"));
}

TEST_CASE("jfrsync leaves out the JDK's allocations and old objects") {
  const TempDir dir;
  const Strings paths = {dir.Path("dump.jfr"), dir.Path("whole.jfr")};
  RunJava(
      21,
      Steps({AgentFlag("start,alloc=2k,live,jfrsync=profile,file=" + paths[1])},
            {"keep", "churn", "dump,file=" + dir.Path("first.jfr"),
             "dump,file=" + paths[0]}));
  for (const Recording& recording : ReadAllWith(Reader::kJdk25, paths)) {
    CHECK(recording.Count("jdk.GarbageCollection") > 0);
    CHECK(Arrays(recording, kSample, "churn") == kArrays);
    CHECK(Arrays(recording, kOld, "keep") == kArrays);
    CHECK(recording.Count(kOld) == recording.Count(kLive));
  }
}

TEST_CASE("a leak in Tomcat is the first row of the report") {
  const TempDir dir;
  const std::string path = dir.Path("shop.jfr");
  RunJava(25,
          {AgentFlag("start,live,file=" + path), "-Xmx256m", "-cp",
           absl::StrCat(Runfile("tests/samplers/jvm/alloc/server.jar"), ":",
                        Runfile("../java_hosts/tomcat-embed-core.jar"), ":",
                        Runfile("../java_hosts/tomcat-annotations-api.jar")),
           "LeakyServer", dir.Path("tomcat")});
  const std::string report =
      RunOrThrow({Runfile("tools/cli/jfrw"), "report", path}).out;
  INFO(report);
  const Strings lines =
      absl::StrSplit(report.substr(report.find(", by ")), '\n');
  CHECK_THAT(lines.at(0), ContainsSubstring("by site"));
  CHECK_THAT(lines.at(1), ContainsSubstring("LeakyServer.rememberCart"));
}

}  // namespace
}  // namespace jfrw::test
