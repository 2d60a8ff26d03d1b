#include "samplers/jvm/stacks/safepoint_bias.h"

#include <algorithm>

#include "base/status.h"
#include "samplers/jvm/hotspot/vm_flags.h"

namespace jfrw::jvm {
namespace {

// DebugNonSafepoints stays on, so this outlasts the recording that turned it
// on.
constinit std::atomic<uint32_t> newest_before_flag{0};
constinit std::atomic<bool> must_scan{false};

}  // namespace

SafepointBias::SafepointBias(const Jvm& jvm) {
  constexpr char kFlag[] = "DebugNonSafepoints";
  const VmFlags flags(jvm.structs);
  const bool was_on = flags.IsOn(kFlag).value_or(true);
  flags.TurnOnByDefault(kFlag);
  flag_is_on_ = flags.IsOn(kFlag).value_or(true);
  if (!was_on && flag_is_on_ && jvm.vm.Jni() != nullptr) must_scan = true;
}

absl::Status SafepointBias::Start(const CodeCache& code, Recorder& recorder) {
  if (must_scan.exchange(false)) {
    uint32_t newest = 0;
    code.ForEachNmethod([&](const CodeBlob& nmethod) {
      newest = std::max(newest, nmethod.Identity());
      return true;
    });
    newest_before_flag = newest;
  }
  const uint32_t newest = flag_is_on_ ? newest_before_flag.load() : UINT32_MAX;
  if (newest == 0) return absl::OkStatus();
  JFRW_ASSIGN_OR_RETURN(
      event_,
      (recorder.Declare<int64_t, int64_t>(
          {.name = "jfrw.SafepointBias",
           .label = "Safepoint Bias",
           .description = "CPU stacks taken since the last such event, and "
                          "those in code compiled without DebugNonSafepoints",
           .category = {"Flight Recorder"},
           .thread = false},
          {"stacks", "Stacks"}, {"biasedStacks", "Biased Stacks"})));
  newest_affected_.store(newest, std::memory_order_release);
  return absl::OkStatus();
}

void SafepointBias::Count(uint32_t nmethod) noexcept {
  constexpr uint32_t kStacksPerEvent = 16;
  const uint32_t newest = newest_affected_.load(std::memory_order_acquire);
  if (newest == 0) return;
  const uint64_t affected = nmethod != 0 && nmethod <= newest ? 1 : 0;
  const uint64_t before =
      counts_.fetch_add(affected << 32 | 1, std::memory_order_relaxed);
  if (static_cast<uint32_t>(before) + 1 != kStacksPerEvent) return;
  const uint64_t counts = counts_.exchange(0, std::memory_order_relaxed);
  event_.CommitWith({.from_signal = true},
                    static_cast<int64_t>(counts & UINT32_MAX),
                    static_cast<int64_t>(counts >> 32));
}

}  // namespace jfrw::jvm
