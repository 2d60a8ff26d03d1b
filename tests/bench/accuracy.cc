// Whether each profiler's samples add up to the CPU time that was used.

#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tests/bench/bench.h"
#include "tests/bench/contenders.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::bench {
namespace {

struct Case {
  int life_micros;  // Of each thread; 0 for one thread that does all the work.
  int interval_micros;
  int cpu_millis;
};

// Sparse samples and short lives need more CPU to give a steady figure.
constexpr Case kCases[] = {
    {0, 100, 1000},         {0, 1000, 1000},      {0, 10'000, 1000},
    {0, 100'000, 3000},     {500, 1000, 3000},    {500, 10'000, 4000},
    {2000, 1000, 3000},     {2000, 10'000, 4000}, {25'000, 1000, 2000},
    {25'000, 10'000, 3000},
};

std::string Millis(int micros) { return absl::StrCat(micros / 1000.0, " ms"); }

struct Result {
  std::string share;
  double before_run;  // The part of the CPU that starting the threads took.
};

Result Measure(Contender contender, const Case& each, bool cpu_clock = false) {
  const test::TempDir dir;
  const std::string path = dir.Path("lives.jfr");
  std::vector<std::string> arguments = ProfilerFlags(
      contender, std::chrono::microseconds(each.interval_micros), path);
  if (cpu_clock)
    absl::StrReplaceAll({{"event=cpu,", "event=cpu-clock,"}}, arguments.data());
  const std::string life = absl::StrCat(
      each.life_micros != 0 ? each.life_micros : each.cpu_millis * 1000);
  arguments.insert(arguments.end(),
                   {"Lives", life, life, absl::StrCat(each.cpu_millis)});
  const std::string out = test::RunJava(25, arguments).out;
  const auto cpu = static_cast<double>(test::Reported(out, "cpu"));
  const auto samples =
      test::SamplesOf(test::ReadWith(test::Reader::kJdk25, path), "burner");
  // One walk of a stack that is written several times has one thread and time.
  std::set<std::pair<int64_t, int64_t>> walks;
  for (const test::ReadEvent& sample : samples)
    walks.emplace(sample.thread.value_or(test::ReadThread{}).os_id,
                  sample.start_nanos);
  return {absl::StrFormat("%.1f%% (%d, %d)",
                          100 * static_cast<double>(samples.size()) *
                              each.interval_micros * 1000 / cpu,
                          samples.size(), walks.size()),
          static_cast<double>(test::Reported(out, "before_run")) / cpu};
}

void PrintRound() {
  std::vector<std::string> columns = {"Threads", "Interval"};
  for (const Contender contender : kContenders)
    columns.push_back(Name(contender));
  columns.emplace_back("jfrw, `cpu-clock`");
  columns.emplace_back("CPU before `run()`, with jfrw");
  Heading(
      "Samples times the interval, as a share of true CPU (samples, distinct "
      "stacks taken)",
      columns);
  for (const Case& each : kCases) {
    std::vector<std::string> cells = {each.life_micros != 0
                                          ? Millis(each.life_micros) + " each"
                                          : "One, long",
                                      Millis(each.interval_micros)};
    double before_run = 0;
    for (const Contender contender : kContenders) {
      const Result result = Measure(contender, each);
      cells.push_back(result.share);
      if (contender == Contender::kJfrw) before_run = result.before_run;
    }
    cells.push_back(Measure(Contender::kJfrw, each, /*cpu_clock=*/true).share);
    cells.push_back(absl::StrFormat("%.1f%%", 100 * before_run));
    Row(cells);
  }
}

}  // namespace

void Accuracy(int rounds) {
  for (int round = 0; round < rounds; ++round) PrintRound();
}

}  // namespace jfrw::bench
