#include "tests/bench/sampling_cost.h"

#include <cstring>
#include <stdexcept>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/bench/probe/handler_totals.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/jdks.h"
#include "tests/support/process.h"
#include "tests/support/usage.h"
#include "tests/workloads/java.h"

namespace jfrw::bench {
namespace {

Arguments HeldCommand(const Arguments& flags, Arguments workload) {
  workload.insert(workload.begin(), "Held");
  Arguments command = Command(25, flags, workload);
  // Otherwise the first jcmd would start it, which is no cost of stopping.
  command.insert(command.begin() + 1, "-XX:+StartAttachListener");
  return command;
}

void AwaitHold(test::Process& jvm) {
  while (jvm.ReadLine() != "held") {
  }
}

void Finish(test::Process& jvm) {
  const test::ProcessResult result = jvm.Wait();
  if (result.exit_code != 0)
    throw std::runtime_error(test::Describe("java", result));
}

// Waits until the JIT has emptied its queue.
void AwaitQuiet(pid_t pid) {
  for (double before = 0; test::CpuMicros(pid) - before > 5000;) {
    before = test::CpuMicros(pid);
    absl::SleepFor(absl::Milliseconds(100));
  }
}

}  // namespace

SamplingCost MeasureSampling(Contender agent, const Arguments& workload) {
  static const Clock tsc = test::Must(Clock::Named("tsc"));
  const bool ours = agent == Contender::kJfrw;
  const test::TempDir dir;
  const std::string path = dir.Path("run.jfr");
  const std::string totals_path = dir.Path("totals");
  HandlerTotals totals{};
  test::WriteFile(totals_path, std::string(sizeof totals, '\0'));
  test::Process jvm(
      HeldCommand(ProfilerFlags(agent, kDenseInterval, path,
                                ours ? ",signal=SIGPROF" : ""),
                  workload),
      {.env = {"LD_PRELOAD=" + test::Runfile("tests/bench/libhandler_probe.so"),
               absl::StrCat(kTotalsVariable, "=", totals_path)}});
  AwaitHold(jvm);
  AwaitQuiet(jvm.pid());
  const double resident = test::ResidentMegabytes(jvm.pid());
  const double own_threads =
      test::ThreadsCpuMicros(jvm.pid(), ours ? "jfrw-" : "Async-profiler");
  const double before_stop = test::CpuMicros(jvm.pid());
  if (!test::AttachLibrary(25, jvm, LibraryOf(agent), "stop"))
    throw std::runtime_error(Name(agent) + " did not stop");
  const double stop = test::CpuMicros(jvm.pid()) - before_stop;
  Finish(jvm);

  std::memcpy(&totals, test::ReadFile(totals_path).data(), sizeof totals);
  const auto samples = static_cast<double>(ReadSamples(path).size());
  const auto calls = static_cast<double>(totals.calls);
  const auto timed_calls = static_cast<double>(totals.timed_calls);
  if (timed_calls < samples / 10) {
    throw std::runtime_error(absl::StrCat("only ", timed_calls,
                                          " calls were timed for the ", samples,
                                          " samples of ", Name(agent)));
  }
  const double micros_a_call = static_cast<double>(totals.ticks) * 1e6 /
                               static_cast<double>(tsc.TicksPerSecond()) /
                               timed_calls;
  return {.samples = samples,
          .calls = calls,
          .timed_calls = timed_calls,
          .micros_a_call = micros_a_call,
          .handler = micros_a_call * calls / samples,
          .own_threads = own_threads / samples,
          .stop = stop / samples,
          .resident_megabytes = resident};
}

double BareMegabytes(const Arguments& workload) {
  test::Process jvm(HeldCommand({}, workload));
  AwaitHold(jvm);
  AwaitQuiet(jvm.pid());
  const double resident = test::ResidentMegabytes(jvm.pid());
  Finish(jvm);
  return resident;
}

}  // namespace jfrw::bench
