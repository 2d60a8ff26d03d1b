// The C ABI's wall-clock sampler. A jfrw_wall_sampler is a WallSampler.

#include <algorithm>
#include <climits>

#include "jfrw/boundary.h"
#include "jfrw/walker.h"
#include "samplers/wall/wall_sampler.h"

namespace c = jfrw::c;

namespace {

jfrw::WallSampler* Unwrap(jfrw_wall_sampler* sampler) {
  return reinterpret_cast<jfrw::WallSampler*>(sampler);
}

}  // namespace

jfrw_result jfrw_wall_start(jfrw_recorder* recorder,
                            const jfrw_wall_options* options,
                            jfrw_wall_sampler** sampler, jfrw_error* error) {
  const auto start = [&] {
    *sampler = nullptr;
    JFRW_ASSIGN_OR_RETURN(const auto given,
                          c::Read(*options, "jfrw_wall_options"));
    jfrw::WallSamplerOptions converted{
        .walker = c::MakeWalker(*recorder, given.walk, given.context),
        .signal = static_cast<int>(
            std::clamp<int64_t>(given.signal, INT_MIN, INT_MAX))};
    if (given.interval_nanos != 0)
      converted.interval = std::chrono::nanoseconds(given.interval_nanos);
    JFRW_ASSIGN_OR_RETURN(
        auto started, jfrw::WallSampler::Start(*recorder->recorder, converted));
    *sampler = reinterpret_cast<jfrw_wall_sampler*>(started.release());
    return absl::OkStatus();
  };
  return c::Call(error, start, recorder, options, sampler);
}

void jfrw_wall_add_current_thread(jfrw_wall_sampler* sampler) {
  if (sampler != nullptr) Unwrap(sampler)->AddCurrentThread();
}

void jfrw_wall_remove_current_thread(jfrw_wall_sampler* sampler) {
  if (sampler != nullptr) Unwrap(sampler)->RemoveCurrentThread();
}

jfrw_result jfrw_wall_get_statistics(const jfrw_wall_sampler* sampler,
                                     jfrw_wall_statistics* statistics) {
  if (sampler == nullptr) return JFRW_INVALID_ARGUMENT;
  const auto now =
      reinterpret_cast<const jfrw::WallSampler*>(sampler)->statistics();
  return c::CopyOut({0, now.running_samples, now.waiting_samples,
                     now.failed_samples, now.lost_samples, now.signals},
                    statistics);
}

void jfrw_wall_stop(jfrw_wall_sampler* sampler) {
  if (sampler != nullptr) Unwrap(sampler)->Stop();
}

void jfrw_wall_free(jfrw_wall_sampler* sampler) { delete Unwrap(sampler); }
