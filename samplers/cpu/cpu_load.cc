#include "samplers/cpu/cpu_load.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "clocks/posix_clock.h"
#include "clocks/thread_cpu_clock.h"

namespace jfrw::internal {
namespace {

int64_t NanosOf(const timeval& time) {
  return ToNanos({time.tv_sec, time.tv_usec * 1000});
}

// The low two bits of a CPU clock's id choose what it counts. These two (the
// kernel's CPUCLOCK_PROF and CPUCLOCK_VIRT) advance by whole ticks, so they are
// used only to split the exact time into user and system time.
enum TickedClock : uint8_t { kUserAndSystem = 0, kUser = 1 };

int64_t ReadTicked(pid_t id, TickedClock which) {
  return ReadNanos((ThreadCpuClock::OfKernelThread(id).id() & ~3) | which);
}

float Fraction(int64_t part, int64_t whole) {
  if (whole <= 0) return 0;
  return std::clamp(static_cast<float>(part) / static_cast<float>(whole), 0.F,
                    1.F);
}

// /proc/stat has a line for each processor that is online.
int MachineProcessors() {
  const std::string text = ReadFileStart("/proc/stat", 1 << 20).value_or("");
  int count = 0;
  for (size_t at = 0; (at = text.find("\ncpu", at)) != std::string::npos;
       ++at) {
    ++count;
  }
  return count;
}

}  // namespace

CpuLoad::Reading CpuLoad::Reading::Take() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  Reading reading{ReadNanos(CLOCK_MONOTONIC), NanosOf(usage.ru_utime),
                  NanosOf(usage.ru_stime)};
  // "cpu user nice system idle iowait irq softirq steal ..."
  const std::string text = ReadFileStart("/proc/stat", 256).value_or("");
  int column = 0;
  for (const std::string_view word :
       absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    int64_t value = 0;
    if (column <= 8 && absl::SimpleAtoi(word, &value)) {
      reading.machine_total += value;
      if (column != 4 && column != 5) reading.machine_busy += value;
    }
    ++column;
  }
  return reading;
}

absl::Status CpuLoad::Prepare() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    allowed_processors_ = CPU_COUNT(&allowed);
  }
  machine_processors_ = std::max(MachineProcessors(), allowed_processors_);
  last_ = Reading::Take();
  JFRW_ASSIGN_OR_RETURN(
      process_load_,
      (recorder_.DeclareStandard<float, float, float>("jdk.CPULoad")));
  JFRW_ASSIGN_OR_RETURN(
      thread_load_,
      (recorder_.DeclareStandard<float, float>("jdk.ThreadCPULoad")));
  JFRW_RETURN_IF_ERROR(process_load_.SetSetting("period", "1 s"));
  return thread_load_.SetSetting("period", "10 s");
}

bool CpuLoad::ReportProcess() {
  const Reading now = Reading::Take();
  const Reading last = std::exchange(last_, now);
  const int64_t wall = now.wall - last.wall;
  const int64_t user = now.user - last.user;
  const int64_t system = now.system - last.system;
  const bool idle = user + system < wall / 100;
  if (std::exchange(was_idle_, idle) && idle) return true;
  const int64_t capacity = wall * machine_processors_;
  // The machine's and the process's load come from different sources, but
  // readers expect the first to be at least the second.
  const float machine =
      std::max(Fraction(now.machine_busy - last.machine_busy,
                        now.machine_total - last.machine_total),
               Fraction(user + system, capacity));
  // The signal lane needs no lease, which would keep the writer polling.
  process_load_.CommitWith({.from_signal = true}, Fraction(user, capacity),
                           Fraction(system, capacity), machine);
  return idle;
}

void CpuLoad::ReportThread(pid_t id, int64_t cpu, ThreadUsage& usage,
                           absl::FunctionRef<OwnedThread()> identify) const {
  constexpr int64_t kLeastCpu = 10'000'000;
  const int64_t used = cpu - usage.cpu;
  if (used < kLeastCpu) return;
  const ThreadUsage last =
      std::exchange(usage, {.cpu = cpu,
                            .ticked_user = ReadTicked(id, kUser),
                            .ticked_total = ReadTicked(id, kUserAndSystem)});
  const int64_t ticked = usage.ticked_total - last.ticked_total;
  const float in_user =
      ticked > 0 ? Fraction(usage.ticked_user - last.ticked_user, ticked) : 1;
  const float share =
      Fraction(used, (usage.wall - last.wall) * allowed_processors_);
  thread_load_.CommitWith({.thread = &identify().get()}, share * in_user,
                          share * (1 - in_user));
}

}  // namespace jfrw::internal
