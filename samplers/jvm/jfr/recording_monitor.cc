#include "samplers/jvm/jfr/recording_monitor.h"

#include <chrono>
#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/thread.h"

namespace jfrw::jvm {

namespace {

using internal::SteadyClock;

constexpr char kThreadName[] = "jfrw-jfrsync";
constexpr std::chrono::seconds kPeriod(1);
constexpr std::chrono::microseconds kTolerance(200);

}  // namespace

RecordingMonitor::RecordingMonitor(JdkRecording& recording, Clock clock,
                                   LogFunction log)
    : recording_(recording),
      clock_(std::move(clock)),
      log_(std::move(log)),
      map_(ReadClocks(), clock_.ToTicks(kTolerance)) {}

absl::StatusOr<std::unique_ptr<RecordingMonitor>> RecordingMonitor::Start(
    const Vm& vm, JdkRecording& recording, Clock clock, LogFunction log) {
  std::unique_ptr<RecordingMonitor> self(
      new RecordingMonitor(recording, std::move(clock), std::move(log)));
  const auto body = [vm, &self = *self] {
    if (vm.AttachDaemon(kThreadName) == nullptr) return;
    internal::NoThrow([&] { self.Run(); });
    vm.java_vm()->DetachCurrentThread();
  };
  JFRW_ASSIGN_OR_RETURN(self->thread_,
                        internal::StartThread(kThreadName, body));
  return self;
}

RecordingMonitor::~RecordingMonitor() {
  stopping_ = true;
  wakeup_.Notify();
  if (thread_.joinable()) thread_.join();
}

// Keeps the try that took the least time, since a safepoint may hold up any.
ClockMap::Reading RecordingMonitor::ReadClocks() const {
  const auto read_jdk = recording_.TickReader();
  ClockMap::Reading best;
  int64_t best_spread = INT64_MAX;
  for (int i = 0; i < 16; ++i) {
    const int64_t before = clock_.Now();
    const int64_t jdk = read_jdk();
    const int64_t spread = clock_.Now() - before;
    if (jdk != 0 && spread >= 0 && spread < best_spread) {
      best_spread = spread;
      best = {jdk, before + spread / 2};
    }
  }
  return best;
}

ClockMap RecordingMonitor::CurrentMap() {
  const ClockMap::Reading now = ReadClocks();
  const std::lock_guard lock(mutex_);
  needs_new_chunk_ |= map_.Add(now);
  return map_;
}

void RecordingMonitor::Run() {
  bool has_warned = false;
  while (true) {
    wakeup_.WaitUntil(SteadyClock::now() + kPeriod);
    if (stopping_) return;
    const ClockMap::Reading now = ReadClocks();
    std::unique_lock lock(mutex_);
    const bool bends = map_.Add(now);
    const bool rotates = std::exchange(needs_new_chunk_, false) || bends;
    lock.unlock();
    absl::Status status = recording_.KeepPrivate();
    if (rotates) status.Update(recording_.Rotate());
    if (!status.ok() && !std::exchange(has_warned, true)) {
      log_(LogLevel::kWarning,
           absl::StrCat("jfrsync: ", internal::Explain(status)));
    }
  }
}

}  // namespace jfrw::jvm
