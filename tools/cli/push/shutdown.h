#ifndef JFRW_TOOLS_CLI_PUSH_SHUTDOWN_H_
#define JFRW_TOOLS_CLI_PUSH_SHUTDOWN_H_

#include <optional>

#include "absl/time/time.h"

namespace jfrw::cli {

// Time since some fixed moment, which setting the clock does not change.
absl::Duration Uptime();

// Turns SIGTERM and SIGINT into a request to finish within a grace period. A
// second signal ends that period. One thread.
class Shutdown {
 public:
  static constexpr absl::Duration kGrace = absl::Seconds(10);

  // Without this the signals keep their usual effect. Call it before any other
  // thread starts.
  void CatchSignals();

  // Returns early when a signal arrives, and at the end of the grace period.
  void Sleep(absl::Duration time);

  // Since the first signal, if there was one.
  std::optional<absl::Duration> Elapsed();
  bool IsOver() { return Elapsed() >= kGrace; }

 private:
  void TakeSignal(absl::Duration timeout);

  bool catches_ = false;
  std::optional<absl::Duration> requested_;  // An Uptime().
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_SHUTDOWN_H_
