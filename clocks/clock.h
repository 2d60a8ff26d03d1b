#ifndef JFRW_CLOCKS_CLOCK_H_
#define JFRW_CLOCKS_CLOCK_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "clocks/cpu_counter.h"

namespace jfrw {

namespace internal {
class CounterRate;
}

// The source of one recording's timestamps. A small value; any thread may use
// it.
class Clock {
 public:
  // Returns a tick count that never decreases. It is called on every thread
  // that commits, and in signal handlers if anything commits from one.
  using ReadFunction = int64_t (*)(void* context);

  // "monotonic": the ticks are CLOCK_MONOTONIC in nanoseconds, with no offset.
  Clock();

  // "monotonic", "monotonic_raw", "boottime" or "tsc", in any letter case.
  // "tsc" fails with the reason where the counter is not stable.
  static absl::StatusOr<Clock> Named(std::string_view name);

  // The caller's own clock. `context` must outlive the recording.
  static absl::StatusOr<Clock> Custom(std::string_view name, ReadFunction read,
                                      void* context, int64_t ticks_per_second);

  // Async-signal-safe, if a custom clock's function is.
  int64_t Now() const noexcept {
    return read_ == nullptr ? internal::ReadCpuCounter() : read_(context_);
  }

  const std::string& name() const { return name_; }

  // The rate written to the file. For "tsc" it is measured to within 20 ppm,
  // so a call in the clock's first 30 ms waits until then.
  int64_t TicksPerSecond() const;

  // Converts a span without that wait, saturating. For "tsc" it may be off by
  // 0.1% until the rate is measured. Not async-signal-safe.
  int64_t ToTicks(std::chrono::nanoseconds span) const;

 private:
  ReadFunction read_;  // Null for the CPU's counter.
  void* context_ = nullptr;
  int64_t fixed_rate_;
  std::shared_ptr<internal::CounterRate> measured_rate_;
  std::string name_;
};

}  // namespace jfrw

#endif  // JFRW_CLOCKS_CLOCK_H_
