#ifndef JFRW_SESSION_SAMPLER_KINDS_H_
#define JFRW_SESSION_SAMPLER_KINDS_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "samplers/core/host.h"
#include "samplers/cpu/clock_events.h"
#include "samplers/cpu/early_timer.h"
#include "session/options.h"

namespace jfrw::session {

// What the samplers' checks have prepared for their starts.
struct Preparations {
  std::optional<internal::ClockAccess> clock;   // For event=cpu-clock.
  std::unique_ptr<internal::EarlyTimer> early;  // May be null.
};

// How a session sets up one kind of sampler.
struct SamplerKind {
  bool (*is_wanted)(const Options& options);
  bool samples_in_handlers;
  // It follows objects or blocks, which a restart would forget. So it goes on
  // through the dump of a stop, which may fail.
  bool follows_memory = false;
  // Refuses what start() would, before the output is touched. It may complete
  // the options.
  absl::Status (*check)(Options& options, internal::Host& host,
                        Preparations& prepared);
  // What the floors of its memory accounts add up to.
  size_t (*planned_memory)(size_t memory_limit);
  absl::StatusOr<std::shared_ptr<internal::Sampler>> (*start)(
      const Options& options, internal::Sources& sources,
      const std::shared_ptr<internal::SamplerContext>& context,
      Preparations& prepared);
  // Whether a sampler from start() has written a stack or a loss.
  bool (*has_written)(const internal::Sampler& sampler);
};

// Those that `options` asks for, in the order in which they start.
std::vector<SamplerKind> WantedSamplers(const Options& options);

}  // namespace jfrw::session

#endif  // JFRW_SESSION_SAMPLER_KINDS_H_
