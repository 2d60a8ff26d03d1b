#ifndef JFRW_TOOLS_CLI_FLAME_LANES_H_
#define JFRW_TOOLS_CLI_FLAME_LANES_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "profile/profile.h"

namespace jfrw::cli {

// What a thread did in consecutive slices that look alike.
struct LaneRun {
  enum State : uint8_t { kRunning, kRunnable, kBlocked, kSleeping, kStates };
  static constexpr uint16_t kWhole = 10'000;

  uint32_t slices = 0;
  // Of each slice. They add up to kWhole at most; the rest is not known.
  std::array<uint16_t, kStates> shares{};
};

// Puts CPU samples, wall-clock samples, lock waits and off-CPU intervals on one
// axis. They overlap, and time that several of them saw counts once:
//
//   running   CPU samples. For a thread with none, running wall-clock samples.
//   runnable  Preemptions. Outside perf's data, what running wall-clock samples
//             have beyond the CPU samples.
//   blocked   Lock waits, and perf's uninterruptible waits.
//   sleeping  perf's sleeps, or else waiting wall-clock samples, less the lock
//             waits.
class Lanes {
 public:
  // `profile` has Detail::kStacks, and must outlive this.
  explicit Lanes(const profile::Profile& profile);

  // From slice 0 to the thread's last with a known state.
  std::vector<LaneRun> Of(uint32_t thread) const;

 private:
  std::span<const profile::Profile::Moment* const> MomentsOf(
      uint32_t thread, size_t source) const;

  const profile::Profile::Slices slices_;
  double cpu_period_ = 0;  // The longest of each, in slices.
  double wall_period_ = 0;
  // Sorted by thread and source, and where each of those pairs starts.
  std::vector<const profile::Profile::Moment*> moments_;
  std::vector<size_t> starts_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_FLAME_LANES_H_
