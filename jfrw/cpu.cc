// The C ABI's CPU sampler. A jfrw_cpu_sampler is a CpuSampler.

#include "jfrw/at_exit.h"
#include "jfrw/boundary.h"
#include "jfrw/walker.h"
#include "samplers/cpu/cpu_sampler.h"

namespace jfrw::c {
namespace {

CpuSampler* SamplerOf(jfrw_cpu_sampler* sampler) {
  return reinterpret_cast<CpuSampler*>(sampler);
}

}  // namespace
}  // namespace jfrw::c

namespace c = jfrw::c;

jfrw_result jfrw_cpu_start(jfrw_recorder* recorder,
                           const jfrw_cpu_options* options,
                           jfrw_cpu_sampler** sampler, jfrw_error* error) {
  const auto start = [&] {
    *sampler = nullptr;
    JFRW_ASSIGN_OR_RETURN(const auto given,
                          c::Read(*options, "jfrw_cpu_options"));
    jfrw::CpuSamplerOptions converted{
        .cpu_time_events = given.cpu_time_events != 0, .signal = given.signal};
    if (given.interval_nanos != 0) {
      converted.interval = std::chrono::nanoseconds(given.interval_nanos);
    }
    converted.walker = c::MakeWalker(*recorder, given.walk, given.context);
    if (given.defer != nullptr) {
      converted.defer = [defer = given.defer, context = given.context](
                            const ucontext_t& interrupted,
                            jfrw::DeferredSample sample) {
        return !c::IsGone(context) &&
               defer(context, &interrupted, {sample.time, sample.weight});
      };
    }
    JFRW_ASSIGN_OR_RETURN(
        auto started, jfrw::CpuSampler::Start(*recorder->recorder, converted));
    *sampler = reinterpret_cast<jfrw_cpu_sampler*>(started.release());
    return absl::OkStatus();
  };
  return c::Call(error, start, recorder, options, sampler);
}

void jfrw_cpu_add_current_thread(jfrw_cpu_sampler* sampler) {
  if (sampler != nullptr) c::SamplerOf(sampler)->AddCurrentThread();
}

void jfrw_cpu_remove_current_thread(jfrw_cpu_sampler* sampler) {
  if (sampler != nullptr) c::SamplerOf(sampler)->RemoveCurrentThread();
}

jfrw_result jfrw_cpu_commit(jfrw_cpu_sampler* sampler, jfrw_sample sample,
                            const jfrw_commit_options* options) {
  if (sampler == nullptr) return JFRW_INVALID_ARGUMENT;
  jfrw::CommitOptions given;
  if (const char* problem = c::ReadCommitOptions(options, given)) {
    c::SamplerOf(sampler)->CountMistake(problem);
    return JFRW_INVALID_ARGUMENT;
  }
  return c::ToResult(c::SamplerOf(sampler)->CommitDeferred(
      {sample.time, sample.weight}, given));
}

jfrw_result jfrw_cpu_get_statistics(const jfrw_cpu_sampler* sampler,
                                    jfrw_cpu_statistics* statistics) {
  if (sampler == nullptr) return JFRW_INVALID_ARGUMENT;
  const auto now =
      reinterpret_cast<const jfrw::CpuSampler*>(sampler)->statistics();
  return c::CopyOut({0, now.samples, now.failed_samples, now.lost_samples},
                    statistics);
}

void jfrw_cpu_stop(jfrw_cpu_sampler* sampler) {
  if (sampler != nullptr) c::SamplerOf(sampler)->Stop();
}

void jfrw_cpu_free(jfrw_cpu_sampler* sampler) { delete c::SamplerOf(sampler); }
