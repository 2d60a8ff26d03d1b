// perf's software events on threads' CPU time. They expire on a high-resolution
// timer, and so between the kernel's ticks.
#ifndef JFRW_SAMPLERS_CPU_CLOCK_EVENTS_H_
#define JFRW_SAMPLERS_CPU_CLOCK_EVENTS_H_

#include <sys/types.h>

#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "base/descriptor_thread.h"
#include "recorder/recorder.h"
#include "samplers/cpu/kernel_chains.h"
#include "samplers/cpu/kernel_symbols.h"

namespace jfrw::internal {

// What the kernel lets this process sample.
struct ClockAccess {
  // The error says what to allow. It also fails while ClockEvents exist.
  static absl::StatusOr<ClockAccess> Probe(size_t memory_limit);

  bool kernel_time = false;
  // Null if there can be no kernel frames, and then `shortfall` says why.
  std::shared_ptr<const KernelSymbols> symbols;
  absl::Status shortfall;
};

// Opens the events of one sampler, on a thread with descriptors of its own. A
// process has one at a time, since two events' signals to a thread would merge.
class ClockEvents {
 public:
  static absl::StatusOr<std::unique_ptr<ClockEvents>> Start(
      Recorder& recorder, const ClockAccess& access, int64_t interval);
  ~ClockEvents();

  bool samples_kernel_time() const { return samples_kernel_time_; }

  // Whether some thread has been refused an event, or a ring for kernel frames.
  bool lacked_event() const { return lacked_event_.load(); }
  bool lacked_ring() const { return lacked_ring_.load(); }

 private:
  friend class ClockEvent;

  ClockEvents(Recorder& recorder, const ClockAccess& access, int64_t interval);

  const int64_t interval_;
  const bool samples_kernel_time_;
  const bool wants_rings_;
  const size_t page_bytes_;
  MemoryAccount rings_;
  std::unique_ptr<DescriptorThread> thread_;
  std::atomic<bool> lacked_event_{false};
  std::atomic<bool> lacked_ring_{false};
};

// The event of one thread.
class ClockEvent {
 public:
  explicit ClockEvent(ClockEvents& events) : events_(events) {}
  ClockEvent(const ClockEvent&) = delete;
  ClockEvent& operator=(const ClockEvent&) = delete;
  // No handler may be using it.
  ~ClockEvent();

  // Has `thread` sent `signal` after each interval, for the route that
  // gave `cookie`. NotFound if the thread has exited. Once.
  absl::Status Start(pid_t thread, int signal, sigval cookie);

  // The rest is for the thread's signal handler.
  KernelChains TakeChains() const noexcept {
    return {ring_.load(std::memory_order_acquire), events_.page_bytes_};
  }
  bool samples_kernel_time() const { return events_.samples_kernel_time(); }

  // A thread must get on even if walking its stack takes longer than the
  // interval, so after a sample it runs for as long as that took. Times are its
  // CPU clock's.
  bool IsTooSoon(int64_t now) noexcept {
    has_passed_over_ = has_passed_over_ || now < rested_at_;
    return now < rested_at_;
  }
  void NoteSample(int64_t start, int64_t end) noexcept {
    rested_at_ = end + (end - start);
    has_passed_over_ = false;
  }
  // Whether a signal has come too soon since the last sample.
  bool has_passed_over() const { return has_passed_over_; }

 private:
  absl::Status Open(pid_t thread, int signal, sigval cookie);
  void MapRing();

  ClockEvents& events_;
  int fd_ = -1;  // In the table of the events' thread.
  bool has_passed_over_ = false;
  std::atomic<void*> ring_{nullptr};
  int64_t rested_at_ = 0;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_CLOCK_EVENTS_H_
