// What it costs to read and to rewrite a large recording.

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/bench/bench.h"
#include "tests/bench/contenders.h"
#include "tests/bench/workloads.h"
#include "tests/support/jdks.h"

namespace jfrw::bench {
namespace {

// Copies of one recording of javac. Returns the number of samples.
size_t WriteGigabyte(const test::TempDir& dir, const std::string& path) {
  const std::string one = dir.Path("one.jfr");
  RunToEnd(25,
           ProfilerFlags(Contender::kJfrw, std::chrono::milliseconds(1), one),
           Javac(dir));
  const std::string bytes = test::ReadFile(one);
  const size_t copies = 1'000'000'000 / bytes.size() + 1;
  std::ofstream out(path, std::ios::binary);
  for (size_t i = 0; i < copies; ++i) out << bytes;
  if (!out.flush()) throw std::runtime_error("cannot write " + path);
  return copies * ReadSamples(one).size();
}

struct Cost {
  void Measure(const Arguments& command) {
    const absl::Time start = absl::Now();
    const test::ProcessResult result =
        test::RunOrThrow(command, {.timeout = absl::Minutes(10)});
    elapsed.Add(absl::ToDoubleSeconds(absl::Now() - start));
    seconds.Add(result.cpu_seconds);
    mebibytes.Add(static_cast<double>(result.max_rss_kb) / 1024);
  }

  Series elapsed;
  Series seconds;
  Series mebibytes;
};

void Compare(const std::string& name, const Series& ours, const Series& theirs,
             int decimals) {
  Row({name, ours.Show(decimals), theirs.Show(decimals),
       (ours / theirs).Show(2)});
}

// The JDK's own recording of a server's events. Returns how many those are.
size_t RecordRequests(const std::string& path) {
  constexpr size_t kRequests = 29'000'000;
  test::RunOrThrow(
      {test::JdkTool(25, "java"),
       "-XX:StartFlightRecording:settings=profile,maxsize=2g,filename=" + path,
       "-cp", test::Runfile("tests/bench/peers.jar"), "ManyEvents",
       absl::StrCat(kRequests)},
      {.timeout = absl::Minutes(10)});
  return kRequests;
}

void CompareWithScrub(int rounds, const std::string& path,
                      const std::string& content) {
  constexpr char kDropped[] = "jdk.JVMInformation";
  const std::string out = path + ".out.jfr";
  Cost ours;
  Cost theirs;
  for (int round = 0; round < rounds; ++round) {
    ours.Measure({test::Runfile("tools/cli/jfrw"), "cut", path, "--drop",
                  kDropped, "-o", out});
    std::filesystem::remove(out);
    theirs.Measure({test::JdkTool(25, "jfr"), "scrub", "--exclude-events",
                    kDropped, path, out});
    std::filesystem::remove(out);
  }
  Heading(
      absl::StrCat("Rewriting ", std::filesystem::file_size(path) / 1'000'000,
                   " MB with ", content),
      {"", "`jfrw cut`", "`jfr scrub`", "Ratio"});
  Compare("Seconds", ours.elapsed, theirs.elapsed, 1);
  Compare("Seconds of CPU", ours.seconds, theirs.seconds, 1);
  Compare("Peak resident MiB", ours.mebibytes, theirs.mebibytes, 0);
  std::filesystem::remove(path);
}

}  // namespace

void Report(int rounds) {
  const test::TempDir dir;
  const std::string path = dir.Path("large.jfr");
  const size_t samples = WriteGigabyte(dir, path);
  const std::string jfrw = test::Runfile("tools/cli/jfrw");
  const std::string page = dir.Path("page.html");
  const struct {
    const char* name;
    Arguments command;
    const char* peer_name;
    Arguments peer;
  } pairs[] = {{"`jfrw report`",
                {jfrw, "report", path},
                "`jfr view hot-methods`",
                {test::JdkTool(25, "jfr"), "view", "hot-methods", path}},
               {"`jfrw flame`",
                {jfrw, "flame", path, "-o", page},
                "async-profiler's converter",
                {test::JdkTool(25, "java"), "-jar",
                 test::MavenJar("jfr-converter"), path, page}}};
  for (const auto& [name, command, peer_name, peer] : pairs) {
    Cost ours;
    Cost theirs;
    for (int round = 0; round < rounds; ++round) {
      ours.Measure(command);
      theirs.Measure(peer);
      std::filesystem::remove(page);
    }
    Heading(absl::StrCat("Reading 1 GB with ", samples, " samples"),
            {"", name, peer_name, "Ratio"});
    Compare("Seconds", ours.elapsed, theirs.elapsed, 1);
    Compare("Seconds of CPU", ours.seconds, theirs.seconds, 1);
    Compare("Peak resident MiB", ours.mebibytes, theirs.mebibytes, 0);
  }
}

void Export(int rounds) {
  const test::TempDir dir;
  const std::string path = dir.Path("large.jfr");
  const size_t samples = WriteGigabyte(dir, path);
  const std::string jfrw = test::Runfile("tools/cli/jfrw");
  Cost report;
  Cost pprof;
  Cost otlp;
  for (int round = 0; round < rounds; ++round) {
    report.Measure({jfrw, "report", path});
    pprof.Measure({jfrw, "export", path, "-o", dir.Path("out.pb.gz")});
    otlp.Measure({jfrw, "export", path, "-o", dir.Path("out.otlp")});
  }
  Heading(absl::StrCat("Exporting 1 GB with ", samples, " samples"),
          {"", "pprof", "OTLP", "`jfrw report`"});
  Row({"Seconds of CPU", pprof.seconds.Show(1), otlp.seconds.Show(1),
       report.seconds.Show(1)});
  Row({"Peak resident MiB", pprof.mebibytes.Show(0), otlp.mebibytes.Show(0),
       report.mebibytes.Show(0)});
}

void Cut(int rounds) {
  const test::TempDir dir;
  const std::string path = dir.Path("large.jfr");
  // This goes first: a child's peak memory starts from that of this process.
  CompareWithScrub(rounds, path, absl::StrCat(RecordRequests(path), " events"));
  CompareWithScrub(rounds, path,
                   absl::StrCat(WriteGigabyte(dir, path), " samples"));
}

}  // namespace jfrw::bench
