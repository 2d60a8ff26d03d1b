#include "tests/soak/soak.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "tests/soak/storm.h"
#include "tests/soak/tally.h"
#include "tests/support/files.h"

namespace jfrw::soak {
namespace {

constexpr int kLeastSteps = 6;
constexpr absl::Duration kStep = absl::Milliseconds(500);
constexpr int kSlackMegabytes = 16;  // Half of the memory limit.

// One half of the run. A recording begins and ends while the command runs, so
// its times lie between those without the commands and those with them.
struct Phase {
  std::vector<Tally::Files> outputs;
  Times least;
  Times most;
  std::vector<Holdings> holdings;
};

template <typename During>
void Record(Storm& storm, const std::string& output, Phase& phase,
            During during) {
  const Times before = storm.ReadTimes();
  storm.Start(
      {absl::StrCat("--interval=", kInterval.count(), "ms"),
       absl::StrCat("--wall=", kWallInterval.count(), "ms"), "--context",
       "--lock=5ms", "--vthreads", "--chunktime=1s", "--flush=200ms",
       output.ends_with('/') ? "--repository" : "--file", output},
      {"--live", absl::StrCat("--alloc=", kAllocationInterval)});
  const double agent_cpu = storm.ReadAgentCpu();
  const Times started = storm.ReadTimes();
  during();
  phase.least.Add(started, storm.ReadTimes());
  // The agent's threads that block the signal are neither sampled nor lost.
  phase.least.cpu -= storm.ReadAgentCpu() - agent_cpu;
  storm.Command({"stop"});
  phase.most.Add(before, storm.ReadTimes());
  if (!output.ends_with('/')) return phase.outputs.push_back({output});
  Tally::Files& files = phase.outputs.emplace_back();
  for (const auto& file : std::filesystem::directory_iterator(output))
    files.push_back(file.path());
  std::ranges::sort(files);
}

Phase RecordOften(Storm& storm, const test::TempDir& dir, absl::Time end) {
  constexpr const char* kKinds[] = {".jfr", ".jfr.zst", "/"};
  Phase phase;
  for (int i = 0; i < kLeastSteps || absl::Now() < end; ++i) {
    Record(storm, dir.Path(absl::StrCat("short", i, kKinds[i % 3])), phase,
           [&] { absl::SleepFor(i % 4 * kStep); });
    phase.holdings.push_back(storm.ReadHoldings());
  }
  return phase;
}

Phase RecordOnce(Storm& storm, const test::TempDir& dir, absl::Time end) {
  Phase phase;
  Record(storm, dir.Path("long.jfr"), phase, [&] {
    for (int i = 0; i < kLeastSteps || absl::Now() < end; ++i) {
      absl::SleepFor(kStep);
      phase.holdings.push_back(storm.ReadHoldings());
    }
  });
  return phase;
}

Tally RecordExhaustion(Storm& storm, const test::TempDir& dir) {
  const std::string path = dir.Path("exhausted.jfr");
  storm.Start({"--event=cpu", "--wall", "--lock", "--file", path}, {"--live"});
  storm.ExhaustHeap();
  storm.Command({"stop"});
  return Tally::OfOneReading(path);
}

double Median(std::span<const Holdings> readings, double Holdings::* what) {
  std::vector<double> values;
  for (const Holdings& reading : readings) values.push_back(reading.*what);
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

class Verdict {
 public:
  Verdict(int jdk, std::ostream& out) : jdk_(jdk), out_(out) {}
  bool passed() const { return passed_; }

  void Require(std::string_view figure, double value, double least,
               double most = INFINITY) {
    const bool within = value >= least && value <= most;
    passed_ = passed_ && within;
    out_ << absl::StrFormat("%-6s %-44s %10.1f  from %.1f to %.1f\n",
                            within ? "ok" : "FAILED", figure, value, least,
                            most)
         << std::flush;
  }

  void Judge(std::string_view title, const Phase& phase) {
    out_ << "JDK " << jdk_ << ", " << title << '\n';
    JudgeGrowth(phase.holdings);
    const Tally tally = Tally::Of(phase.outputs);
    const auto adds_up = [&](std::string_view figure, double Times::* time,
                             double error) {
      Require(figure, tally.times.*time, phase.least.*time * (1 - error),
              phase.most.*time * (1 + error));
    };
    adds_up("Seconds of CPU, sampled or lost", &Times::cpu, 0.1);
    adds_up("Seconds waited for the lock", &Times::lock_waits, 0.1);
    adds_up("Seconds waited for the monitor", &Times::monitor_waits, 0.1);
    adds_up("Seconds of a thread's life", &Times::elapsed, 0.05);
    if (HasAllocationSamples(jdk_)) JudgeAllocations(phase, tally);
    Require("Chunks", tally.chunks, 2);
    Require("Samples", tally.samples, 1);
    Require("  lost", tally.lost_samples, 0, tally.samples / 2);
    Require("  broken", tally.broken_samples, 0, 100 + tally.samples / 20);
    Require("  in classes now dropped", tally.samples_in_dropped_classes, 1);
    Require("  in brief threads", tally.samples_in_brief_threads, 1);
    if (jdk_ >= 21)
      Require("  in virtual threads", tally.samples_in_virtual_threads, 1);
    Require("Events in spans", tally.events_in_spans, 1);
    Require("  not their own", tally.events_in_wrong_spans, 0, 0);
    Require("Times that events were dropped", tally.data_losses, 0, 0);
  }

 private:
  void JudgeAllocations(const Phase& phase, const Tally& tally) {
    // Six standard errors. A recording may also miss the rest of a TLAB.
    const auto error = [](double megabytes) {
      return 6 * std::sqrt((megabytes + 1) * kAllocationInterval / (1 << 20));
    };
    const auto recordings = static_cast<double>(phase.outputs.size());
    Require(
        "MiB allocated", tally.times.allocated,
        phase.least.allocated - error(phase.least.allocated) - 2 * recordings,
        phase.most.allocated + error(phase.most.allocated));
    Require("  still live", tally.live_arrays, 0,
            4 * recordings + error(4 * recordings) + 1);
  }

  // From the middle third to the last, since the first is the warm-up.
  void JudgeGrowth(std::span<const Holdings> holdings) {
    const size_t third = holdings.size() / 3;
    const auto stays = [&](std::string_view figure, double Holdings::* what,
                           double slack) {
      Require(figure, Median(holdings.last(third), what), 0,
              Median(holdings.subspan(third, third), what) + slack);
    };
    stays("Resident MiB", &Holdings::megabytes, kSlackMegabytes);
    stays("Descriptors", &Holdings::descriptors, 2);
    stays("Timers", &Holdings::timers, 8);
  }

  const int jdk_;
  std::ostream& out_;
  bool passed_ = true;
};

}  // namespace

bool Soak(int jdk, const std::string& collector, absl::Duration duration,
          std::ostream& out) {
  const test::TempDir dir;
  Storm storm(jdk, collector, duration + absl::Minutes(3));
  const Phase often = RecordOften(storm, dir, absl::Now() + duration / 2);
  const Phase once = RecordOnce(storm, dir, absl::Now() + duration / 2);
  const Holdings at_end = storm.ReadHoldings();
  const Tally exhausted = RecordExhaustion(storm, dir);
  storm.Finish();

  Verdict verdict(jdk, out);
  verdict.Judge(absl::StrCat(often.holdings.size(), " recordings"), often);
  verdict.Judge("one recording", once);
  verdict.Require("Timers after the last stop", at_end.timers, 0, 0);
  verdict.Require("Classes unloaded", storm.unloaded_classes(), 1);
  if (!HasAllocationSamples(jdk)) return verdict.passed();
  verdict.Require("MiB allocated up to an OutOfMemoryError",
                  exhausted.allocated_ballast, 4, 128);
  verdict.Require("  still live", exhausted.live_ballast, 0, 2);
  return verdict.passed();
}

}  // namespace jfrw::soak
