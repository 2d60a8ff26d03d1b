#ifndef JFRW_SAMPLERS_CPU_SIGNAL_TIMER_H_
#define JFRW_SAMPLERS_CPU_SIGNAL_TIMER_H_

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <ctime>
#include <optional>

#include "absl/status/statusor.h"
#include "samplers/core/signal_route.h"

namespace jfrw::internal {

// A POSIX timer whose signals go to one thread, and there to a receiver.
class SignalTimer {
 public:
  SignalTimer() = default;
  SignalTimer(const SignalTimer&) = delete;
  SignalTimer& operator=(const SignalTimer&) = delete;
  ~SignalTimer() { Close(); }

  // Returns its route's cookie. `signal` is from ClaimSignal(). NotFound if the
  // thread has exited. Once.
  absl::StatusOr<sigval> Create(clockid_t clock, pid_t thread, int signal,
                                SignalReceiver& receiver);

  // Expires after `delay` nanoseconds, and then every `period` unless that is
  // 0. NotFound if the clock's thread has exited.
  absl::Status Start(int64_t delay, int64_t period) const;

  // The same from a reading of the clock. Async-signal-safe.
  void RestartAt(int64_t time, int64_t period) const noexcept;

  // Whether it will expire again.
  bool IsRunning() const;

  // Waits for a call to the receiver that is under way.
  void Close() noexcept;

 private:
  SignalRoute route_;
  std::optional<timer_t> timer_;
};

// What a timer's functions return for a thread that has exited.
inline absl::Status ThreadHasExited() {
  return {absl::StatusCode::kNotFound, ""};
}

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_SIGNAL_TIMER_H_
