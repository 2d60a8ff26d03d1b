// Routes a sampler's signal to the object that receives it. A signal can
// arrive after its timer, sampler and recorder are gone, so the handler and its
// table belong to the process and are never removed.
#ifndef JFRW_SAMPLERS_CORE_SIGNAL_ROUTE_H_
#define JFRW_SAMPLERS_CORE_SIGNAL_ROUTE_H_

#include <ucontext.h>

#include <csignal>
#include <cstdint>

#include "absl/status/statusor.h"

namespace jfrw::internal {

// Installs our handler for `wanted`, or if that is 0 for a free real-time
// signal, and returns the number. Thread-safe.
absl::StatusOr<int> ClaimSignal(int wanted);

// False if the host has since replaced our handler.
bool IsSignalOurs(int signal);

// Sends a thread of this process the signal of the route that gave `cookie`.
// False if it has exited, or too many signals are pending.
bool SendSignal(pid_t thread, int signal, sigval cookie) noexcept;

// Whether a perf event may send `signal`. Unlike a timer's, one that is pending
// outlives an exec, and real-time ones would queue up in a thread that blocks
// them. These do not queue, and a program without a handler ignores them.
constexpr bool IsDescriptorSignal(int signal) {
  return signal == SIGURG || signal == SIGWINCH;
}

// Sends the signals of descriptor `fd` to the route that gave `cookie`. False
// if the number is too high. A signal that was pending for an earlier owner of
// the number goes there too, on that owner's thread.
bool RouteDescriptor(int fd, sigval cookie) noexcept;

class SignalReceiver {
 public:
  struct Expiries {
    int overruns;  // si_overrun: expiries merged into this signal.
    // Expiries since the last call whose signals found no room on the stack.
    int64_t skipped;
  };
  // In the handler, with errno saved and all signals but faults blocked.
  // `context` is of the code that was running, not of a handler about to start.
  virtual void OnSignal(Expiries expiries,
                        const ucontext_t& context) noexcept = 0;

 protected:
  ~SignalReceiver() = default;
};

// Routes signals that are all sent to one thread to a receiver.
class SignalRoute {
 public:
  SignalRoute() = default;
  SignalRoute(const SignalRoute&) = delete;
  SignalRoute& operator=(const SignalRoute&) = delete;
  ~SignalRoute() { Close(); }

  // Returns the cookie for a timer's sigevent, or for SendSignal(). Only after
  // ClaimSignal().
  absl::StatusOr<sigval> Open(SignalReceiver& receiver);

  // Waits for a call to the receiver that is under way. Later signals do
  // nothing.
  void Close() noexcept;

 private:
  static constexpr uint32_t kClosed = UINT32_MAX;
  uint32_t index_ = kClosed;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_SIGNAL_ROUTE_H_
