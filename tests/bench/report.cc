// What it costs to find the hot methods of a large recording.

#include <fstream>
#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"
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
    const test::ProcessResult result = test::RunOrThrow(command);
    seconds.Add(result.cpu_seconds);
    mebibytes.Add(static_cast<double>(result.max_rss_kb) / 1024);
  }

  Series seconds;
  Series mebibytes;
};

}  // namespace

void Report(int rounds) {
  const test::TempDir dir;
  const std::string path = dir.Path("large.jfr");
  const size_t samples = WriteGigabyte(dir, path);
  Cost ours;
  Cost theirs;
  for (int round = 0; round < rounds; ++round) {
    ours.Measure({test::Runfile("tools/cli/jfrw"), "report", path});
    theirs.Measure({test::JdkTool(25, "jfr"), "view", "hot-methods", path});
  }
  Heading(absl::StrCat("Reading 1 GB with ", samples, " samples"),
          {"", "`jfrw report`", "`jfr view hot-methods`", "Ratio"});
  Row({"Seconds of CPU", ours.seconds.Show(1), theirs.seconds.Show(1),
       (ours.seconds / theirs.seconds).Show(2)});
  Row({"Peak resident MiB", ours.mebibytes.Show(0), theirs.mebibytes.Show(0),
       (ours.mebibytes / theirs.mebibytes).Show(2)});
}

}  // namespace jfrw::bench
