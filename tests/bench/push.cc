// What `jfrw push --follow` takes beside a busy JVM.

#include <sys/types.h>

#include <deque>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "tests/bench/bench.h"
#include "tests/bench/workloads.h"
#include "tests/support/usage.h"
#include "tests/tools/cli/push/endpoint.h"
#include "tests/workloads/java.h"

namespace jfrw::bench {
namespace {

// A whole number of the sidecar's periods, which starts between two of them.
constexpr absl::Duration kWarmUp = absl::Seconds(8);
constexpr absl::Duration kMeasured = absl::Seconds(90);

double PeakMegabytes(pid_t pid) {
  const std::string text =
      test::ReadFile(absl::StrCat("/proc/", pid, "/status"));
  const std::string key = "VmHWM:";
  return std::stod(text.substr(text.find(key) + key.size())) * 1024 / 1e6;
}

struct Sidecar {
  Sidecar(const std::string& folder, const std::string& of_format)
      : format(of_format),
        process(test::PushCommand(folder, endpoint.Url("tls"),
                                  {"--follow", "--format", format, "--ca-file",
                                   endpoint.certificate()}),
                test::PushOptions()) {}

  std::string format;
  test::Endpoint endpoint;
  test::Process process;
  double cpu_micros_before = 0;
};

void MeasureOnce() {
  const test::TempDir dir;
  const std::string folder = dir.Path("repository");
  test::Process jvm(Command(
      21, {test::AgentFlag("start,event=cpu,alloc,lock,repository=" + folder)},
      {"Compiling", dir.Path()}));
  std::deque<Sidecar> sidecars;
  for (const char* format : {"jfr", "otlp"})
    sidecars.emplace_back(folder, format);
  absl::SleepFor(kWarmUp);
  const double jvm_before = test::CpuMicros(jvm.pid());
  for (Sidecar& each : sidecars)
    each.cpu_micros_before = test::CpuMicros(each.process.pid());
  absl::SleepFor(kMeasured);
  const auto share = [](pid_t pid, double before) {
    return 100 * (test::CpuMicros(pid) - before) /
           absl::ToDoubleMicroseconds(kMeasured);
  };
  for (Sidecar& each : sidecars) {
    const pid_t pid = each.process.pid();
    double bytes = 0;
    for (const auto& request : each.endpoint.log().requests) {
      if (request.status != 200) throw std::runtime_error("an upload failed");
      bytes += static_cast<double>(request.body_bytes);
    }
    if (bytes == 0) throw std::runtime_error("nothing was sent");
    Row({each.format, absl::StrFormat("%.0f", share(jvm.pid(), jvm_before)),
         absl::StrFormat("%.3f", share(pid, each.cpu_micros_before)),
         absl::StrFormat("%.1f", PeakMegabytes(pid)),
         absl::StrFormat(
             "%.1f",
             bytes / 1e3 / absl::ToDoubleSeconds(kWarmUp + kMeasured))});
  }
}

}  // namespace

void Push(int rounds) {
  Heading("jfrw push --follow, over TLS",
          {"Format", "JVM, % of a core", "Sidecar, % of a core",
           "Peak resident, MB", "Sent, KB/s"});
  for (int round = 0; round < rounds; ++round) MeasureOnce();
}

}  // namespace jfrw::bench
