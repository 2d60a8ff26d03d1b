#include "samplers/cpu/clock_events.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "samplers/core/signal_route.h"

namespace jfrw::internal {
namespace {

// The process that has ClockEvents. A forked child has none.
constinit std::atomic<pid_t> clock_events_in{0};

absl::Status ClockEventsAreTaken() {
  return absl::FailedPreconditionError(
      "the recording that is running has event=cpu-clock, which only one can "
      "have; use event=cpu, or take those samples with jfrw dump --last");
}

// Disabled. Returns a descriptor, or -1 with errno set.
int OpenClockEvent(pid_t thread, int64_t interval, bool kernel_time,
                   bool kernel_frames) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.sample_period = interval;
  if (kernel_frames) event.sample_type = PERF_SAMPLE_CALLCHAIN;
  event.wakeup_events = 1;
  event.disabled = 1;
  event.exclude_kernel = kernel_time ? 0 : 1;
  event.exclude_callchain_user = 1;
  return static_cast<int>(
      syscall(SYS_perf_event_open, &event, thread, -1, -1, 0));
}

absl::Status ExplainRefusal(int error) {
  int paranoid = 0;
  const bool has_perf = absl::SimpleAtoi(
      ReadFileStart("/proc/sys/kernel/perf_event_paranoid", 16).value_or(""),
      &paranoid);
  std::string advice;
  if (!has_perf && error != EACCES && error != EPERM) {
    advice = "this kernel has no perf events";
  } else if (paranoid > 2) {
    advice = absl::StrCat("kernel.perf_event_paranoid is ", paranoid,
                          ", so set it to 1, or give the process CAP_PERFMON");
  } else {
    advice =
        "a seccomp filter or a security module forbids it, so allow that call, "
        "as docker run --cap-add PERFMON does";
  }
  return absl::FailedPreconditionError(absl::StrCat(
      SystemError("event=cpu-clock cannot call perf_event_open", error)
          .message(),
      "; ", advice, "; event=cpu needs no permission"));
}

// On a DescriptorThread.
absl::StatusOr<bool> MaySampleKernelTime() {
  if (!DescriptorThread::HasOwnTable()) {
    return absl::FailedPreconditionError(
        "event=cpu-clock would use up the program's descriptors here; allow "
        "close_range or unshare, or use event=cpu");
  }
  constexpr int64_t kAnyInterval = 1'000'000;
  int error = 0;
  for (const bool kernel : {true, false}) {
    const Descriptor event(OpenClockEvent(0, kAnyInterval, kernel, kernel));
    if (event.valid()) return kernel;
    error = errno;
  }
  return ExplainRefusal(error);
}

// Reading them takes a tenth of a second, so a forked child uses its parent's.
absl::StatusOr<std::shared_ptr<const KernelSymbols>> SharedSymbols(
    size_t max_bytes) {
  // Never deleted, so that a fork finds either the old one or the new one.
  static constinit std::atomic<std::weak_ptr<const KernelSymbols>*> latest{};
  if (const auto* const known = latest.load()) {
    if (auto symbols = known->lock(); symbols && symbols->bytes() <= max_bytes)
      return symbols;
  }
  JFRW_ASSIGN_OR_RETURN(auto symbols, KernelSymbols::Read(max_bytes));
  latest.store(new std::weak_ptr(symbols));
  return symbols;
}

}  // namespace

absl::StatusOr<ClockAccess> ClockAccess::Probe(size_t memory_limit) {
  if (clock_events_in.load() == getpid()) return ClockEventsAreTaken();
  ClockAccess access;
  JFRW_ASSIGN_OR_RETURN(access.kernel_time,
                        WithOwnDescriptors(MaySampleKernelTime));
  if (!access.kernel_time) {
    access.shortfall = absl::PermissionDeniedError(
        "time in the kernel is reported as lost; to sample it, set "
        "kernel.perf_event_paranoid=1, or give the process CAP_PERFMON");
  } else if (auto symbols = SharedSymbols(memory_limit / 4); symbols.ok()) {
    access.symbols = *std::move(symbols);
  } else {
    access.shortfall = absl::FailedPreconditionError(absl::StrCat(
        "samples have no kernel frames: ", symbols.status().message()));
  }
  return access;
}

ClockEvents::ClockEvents(Recorder& recorder, const ClockAccess& access,
                         int64_t interval)
    : interval_(interval),
      samples_kernel_time_(access.kernel_time),
      wants_rings_(access.symbols != nullptr),
      page_bytes_(sysconf(_SC_PAGESIZE)),
      rings_(recorder.memory(), "kernel frames", 0,
             recorder.memory_limit() / 4) {}

absl::StatusOr<std::unique_ptr<ClockEvents>> ClockEvents::Start(
    Recorder& recorder, const ClockAccess& access, int64_t interval) {
  if (clock_events_in.exchange(getpid()) == getpid())
    return ClockEventsAreTaken();
  std::unique_ptr<ClockEvents> events(
      new ClockEvents(recorder, access, interval));
  JFRW_ASSIGN_OR_RETURN(events->thread_, DescriptorThread::Start("jfrw-perf"));
  return events;
}

ClockEvents::~ClockEvents() { clock_events_in.store(0); }

ClockEvent::~ClockEvent() {
  if (void* const ring = ring_.load()) {
    munmap(ring, 2 * events_.page_bytes_);
    events_.rings_.Release(2 * events_.page_bytes_);
  }
  if (fd_ >= 0) events_.thread_->Run([&] { close(fd_); });
}

absl::Status ClockEvent::Start(pid_t thread, int signal, sigval cookie) {
  absl::Status status =
      events_.thread_->Run([&] { return Open(thread, signal, cookie); });
  if (!status.ok() && !absl::IsNotFound(status))
    events_.lacked_event_.store(true);
  return status;
}

absl::Status ClockEvent::Open(pid_t thread, int signal, sigval cookie) {
  fd_ = OpenClockEvent(thread, events_.interval_, events_.samples_kernel_time_,
                       events_.wants_rings_);
  if (fd_ < 0 && errno == ESRCH) return {absl::StatusCode::kNotFound, ""};
  if (fd_ < 0 || !RouteDescriptor(fd_, cookie))
    return absl::ResourceExhaustedError("cannot open a perf event");
  if (events_.wants_rings_) MapRing();
  const f_owner_ex owner{F_OWNER_TID, thread};
  if (fcntl(fd_, F_SETOWN_EX, &owner) == 0 &&
      fcntl(fd_, F_SETSIG, signal) == 0 && fcntl(fd_, F_SETFL, O_ASYNC) == 0 &&
      ioctl(fd_, PERF_EVENT_IOC_ENABLE, 0) == 0) {
    return absl::OkStatus();
  }
  if (errno == ESRCH) return {absl::StatusCode::kNotFound, ""};
  return SystemError("cannot start a perf event");
}

// The event signals without a ring too.
void ClockEvent::MapRing() {
  const size_t bytes = 2 * events_.page_bytes_;
  if (events_.rings_.TryReserve(bytes)) {
    void* const ring =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd_, 0);
    if (ring != MAP_FAILED) return ring_.store(ring, std::memory_order_release);
    events_.rings_.Release(bytes);
  }
  events_.lacked_ring_.store(true);
}

}  // namespace jfrw::internal
