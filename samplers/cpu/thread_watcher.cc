#include "samplers/cpu/thread_watcher.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/thread.h"
#include "clocks/posix_clock.h"
#include "samplers/core/alternate_stacks.h"

namespace jfrw::internal {
namespace {

using std::chrono::nanoseconds;
using namespace std::chrono_literals;

constexpr char kTasks[] = "/proc/self/task";

// Costs the same however many there are.
size_t ThreadCount() {
  struct stat status{};
  return stat(kTasks, &status) == 0 ? status.st_nlink - 2 : 0;
}

absl::StatusOr<std::vector<pid_t>> ListThreads() {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(kTasks), closedir);
  if (folder == nullptr) return SystemError("cannot list /proc/self/task");
  std::vector<pid_t> ids;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is ours alone.
  while (const dirent* const entry = readdir(folder.get())) {
    pid_t id = 0;
    if (absl::SimpleAtoi(entry->d_name, &id)) ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

// Runs `work`, and returns when it may run next if it is to take no more than
// one part in `parts` of a processor.
template <typename Work>
SteadyClock::time_point Paced(int parts, Work work) {
  const int64_t before = ReadNanos(CLOCK_THREAD_CPUTIME_ID);
  work();
  const nanoseconds cost(ReadNanos(CLOCK_THREAD_CPUTIME_ID) - before);
  return SteadyClock::now() + parts * cost;
}

}  // namespace

absl::Status ThreadWatcher::Start() {
  JFRW_ASSIGN_OR_RETURN(
      unsampled_threads_,
      recorder_.Declare<int64_t>({.name = "jfrw.UnsampledThreads",
                                  .label = "Threads Without a CPU Timer",
                                  .category = {"Flight Recorder"},
                                  .thread = false},
                                 {"count", "Count"}));
  BlockInAlternateStackHandlers(settings_.signal);
  JFRW_ASSIGN_OR_RETURN(files_, DescriptorThread::Start("jfrw-proc"));
  JFRW_RETURN_IF_ERROR(files_->Run([&] { return Scan().status(); }));
  explained_cpu_ = ReadNanos(CLOCK_PROCESS_CPUTIME_ID);
  JFRW_ASSIGN_OR_RETURN(thread_, StartThread("jfrw-sampler", [this] {
                          const absl::Status status = NoThrow([this] {
                            Run();
                            return absl::OkStatus();
                          });
                          if (!status.ok()) {
                            recorder_.Log(LogLevel::kError, Explain(status));
                          }
                        }));
  return absl::OkStatus();
}

void ThreadWatcher::Stop() {
  stopping_.store(true);
  wakeup_.Notify();
  if (thread_.joinable()) thread_.join();
  files_.reset();
}

absl::StatusOr<size_t> ThreadWatcher::Scan() {
  JFRW_ASSIGN_OR_RETURN(const std::vector<pid_t> ids, ListThreads());
  return threads_.Match(ids);
}

void ThreadWatcher::Run() {
  threads_.Add(CurrentThreadId(), nullptr);
  auto now = SteadyClock::now();
  auto next_second = now + 1s;
  auto next_thread_loads = now + 10s;
  auto next_scan = now;
  auto next_audit = now;
  auto eager_until = now;
  int64_t process_cpu = explained_cpu_;
  bool scan_due = false;
  auto next_handler_check = now;
  uint64_t signals = 0;
  while (!stopping_.load()) {
    now = SteadyClock::now();
    if (now >= next_second) {
      next_second = now + 1s;
      files_->Run([&] { load_.ReportProcess(); });
      samples_.UpdatePeriod();
      const int64_t cpu = ReadNanos(CLOCK_PROCESS_CPUTIME_ID);
      if (cpu - process_cpu > 10'000'000 && now >= next_audit) {
        process_cpu = cpu;
        const bool with_loads = now >= next_thread_loads;
        if (with_loads) next_thread_loads = now + 10s;
        next_audit = files_->Run([&] {
          return Paced(1000, [&] { Audit(/*last=*/false, with_loads); });
        });
        WarnOfTakenSignal();
        // The count stays the same if one thread starts and another exits.
        scan_due = true;
      }
    }
    if (now >= next_scan && (scan_due || ThreadCount() != threads_.size())) {
      scan_due = false;
      next_scan = files_->Run([&] {
        return Paced(100, [&] {
          // Where one thread came unannounced, more tend to follow.
          if (Scan().value_or(0) > 0) eager_until = now + 100ms;
        });
      });
    }
    // An idle process gets no signals, and so needs no checks.
    const CpuSamplerStatistics so_far = samples_.statistics();
    if (now >= next_handler_check &&
        so_far.samples + so_far.lost_samples != signals) {
      signals = so_far.samples + so_far.lost_samples;
      next_handler_check =
          Paced(2000, [&] { BlockInAlternateStackHandlers(settings_.signal); });
    }
    WarnOfRefusal();
    const auto pause = now < eager_until ? 5ms : 100ms;
    wakeup_.WaitUntil(std::min(now + pause, next_second));
  }
  files_->Run([&] {
    load_.ReportProcess();
    Audit(/*last=*/true, /*with_thread_loads=*/true);
  });
  WarnOfTakenSignal();
  WarnOfRefusal();
}

void ThreadWatcher::WarnOfRefusal() {
  if (warned_of_refusal_) return;
  const absl::Status refusal = threads_.refusal();
  if (refusal.ok()) return;
  warned_of_refusal_ = true;
  recorder_.Log(LogLevel::kWarning,
                absl::StrCat("some threads are not sampled, and their CPU is "
                             "reported as lost: ",
                             Explain(refusal)));
}

void ThreadWatcher::Audit(bool last, bool with_thread_loads) {
  const int64_t grace = last ? 3 * settings_.tick : ThreadTimer::kMaxDelay;
  // The process's clock first, so that the difference is never too large.
  const int64_t process_cpu = ReadNanos(CLOCK_PROCESS_CPUTIME_ID);
  const ThreadTable::Coverage coverage =
      threads_.Settle(grace, with_thread_loads ? &load_ : nullptr);

  // Each estimate is right on average, and off by half a step or so. Until the
  // end, later ones may make up for it.
  const int64_t step = std::max(settings_.interval, settings_.tick);
  const auto noise = static_cast<int64_t>(2 * std::sqrt(coverage.estimates) *
                                          static_cast<double>(step));
  const int64_t missed = process_cpu - explained_cpu_ - coverage.cpu;
  if (missed >= step + (last ? 0 : noise)) {
    const int64_t count = missed / settings_.interval;
    samples_.Lose({.name = "threads without a timer"}, count);
    explained_cpu_ += count * settings_.interval;
  }
  if (std::exchange(refused_, coverage.refused) != coverage.refused) {
    unsampled_threads_.Commit(coverage.refused);
  }
}

void ThreadWatcher::WarnOfTakenSignal() {
  const bool ours = IsSignalOurs(settings_.signal);
  if (std::exchange(signal_is_ours_, ours) && !ours) {
    recorder_.Log(
        LogLevel::kWarning,
        absl::StrCat("another handler has taken signal ", settings_.signal,
                     "; choose another if samples are lost"));
  }
}

}  // namespace jfrw::internal
