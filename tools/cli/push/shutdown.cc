#include "tools/cli/push/shutdown.h"

#include <algorithm>
#include <chrono>
#include <csignal>

namespace jfrw::cli {
namespace {

sigset_t Signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

}  // namespace

absl::Duration Uptime() {
  return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

void Shutdown::CatchSignals() {
  const sigset_t signals = Signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  catches_ = true;
}

void Shutdown::TakeSignal(absl::Duration timeout) {
  sigset_t signals = Signals();
  if (!catches_) sigemptyset(&signals);
  const timespec wait =
      absl::ToTimespec(std::max(timeout, absl::ZeroDuration()));
  if (sigtimedwait(&signals, nullptr, &wait) > 0)
    requested_ = requested_ ? Uptime() - kGrace : Uptime();
}

void Shutdown::Sleep(absl::Duration time) {
  TakeSignal(requested_ ? std::min(time, *requested_ + kGrace - Uptime())
                        : time);
}

std::optional<absl::Duration> Shutdown::Elapsed() {
  TakeSignal(absl::ZeroDuration());
  if (!requested_) return std::nullopt;
  return Uptime() - *requested_;
}

}  // namespace jfrw::cli
