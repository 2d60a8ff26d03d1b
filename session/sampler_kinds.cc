#include "session/sampler_kinds.h"

#include <utility>

#include "base/status.h"
#include "samplers/alloc/live_objects.h"
#include "samplers/alloc/native_memory_sampler.h"
#include "samplers/cpu/timer_sampler.h"
#include "samplers/lock/open_waits.h"
#include "samplers/wall/tick_sampler.h"

namespace jfrw::session {
namespace {

using internal::Host;
using internal::Sampler;
using internal::Sources;
using Context = std::shared_ptr<internal::SamplerContext>;
using Started = absl::StatusOr<std::shared_ptr<Sampler>>;

bool HasEvents(const Sampler& sampler) {
  return sampler.statistics().events > 0;
}

constexpr SamplerKind kKinds[] = {
    {.is_wanted =
         [](const Options& options) { return options.cpu.has_value(); },
     .samples_in_handlers = true,
     .check =
         [](Options& options, Host& host, Preparations& prepared) {
           CpuSamplerOptions& cpu = options.cpu.value();
           if (options.cpu_clock) {
             JFRW_ASSIGN_OR_RETURN(
                 prepared.clock,
                 internal::ClockAccess::Probe(options.recorder.memory_limit));
             cpu.signal = host.descriptor_signal();
           }
           JFRW_ASSIGN_OR_RETURN(cpu.signal, host.ReserveSignal(cpu.signal));
           return CpuSampler::Check(cpu);
         },
     .planned_memory = internal::TimerSampler::PlannedMemory,
     .start = [](const Options& options, Sources&, const Context& context,
                 Preparations& prepared) -> Started {
       CpuSamplerOptions cpu = options.cpu.value();
       cpu.walker = context->stacks.walker;
       return internal::TimerSampler::Start(
           *context->recorder, context->threads, cpu, std::move(prepared.early),
           prepared.clock ? &*prepared.clock : nullptr);
     },
     .has_written =
         [](const Sampler& sampler) {
           const CpuSamplerStatistics counts =
               static_cast<const internal::TimerSampler&>(sampler).counts();
           return counts.samples + counts.lost_samples > 0;
         }},
    {.is_wanted =
         [](const Options& options) { return options.wall.has_value(); },
     .samples_in_handlers = true,
     .check =
         [](Options& options, Host& host, Preparations&) {
           WallSamplerOptions& wall = options.wall.value();
           JFRW_ASSIGN_OR_RETURN(wall.signal, host.ReserveSignal(wall.signal));
           return WallSampler::Check(wall);
         },
     .planned_memory = internal::TickSampler::PlannedMemory,
     .start = [](const Options& options, Sources& sources,
                 const Context& context, Preparations&) -> Started {
       WallSamplerOptions wall = options.wall.value();
       wall.walker = context->stacks.walker;
       JFRW_ASSIGN_OR_RETURN(
           auto sampler, internal::TickSampler::Start(*context->recorder,
                                                      context->threads, wall));
       JFRW_ASSIGN_OR_RETURN(auto unmounted, sources.StartUnmountedSampler(
                                                 context, sampler->samples()));
       sampler->SetUnmountedSampler(std::move(unmounted));
       return sampler;
     },
     .has_written = HasEvents},
    {.is_wanted =
         [](const Options& options) { return options.locks.has_value(); },
     .samples_in_handlers = false,
     .check =
         [](Options& options, Host&, Preparations&) {
           return LockSampler::Check(options.locks.value());
         },
     .planned_memory = internal::OpenWaitsBase::PlannedMemory,
     .start =
         [](const Options& options, Sources& sources, const Context& context,
            Preparations&) {
           return sources.StartLockSampler(context, options.locks.value());
         },
     .has_written = HasEvents},
    {.is_wanted =
         [](const Options& options) { return options.allocations.has_value(); },
     .samples_in_handlers = false,
     .follows_memory = true,
     .check =
         [](Options& options, Host&, Preparations&) {
           return AllocationSampler::Check(options.allocations.value());
         },
     .planned_memory = internal::LiveObjects::PlannedMemory,
     .start =
         [](const Options& options, Sources& sources, const Context& context,
            Preparations&) {
           return sources.StartAllocationSampler(context,
                                                 options.allocations.value());
         },
     .has_written = HasEvents},
    {.is_wanted =
         [](const Options& options) {
           return options.native_interval.has_value();
         },
     .samples_in_handlers = false,
     .follows_memory = true,
     .check = [](Options&, Host&, Preparations&) { return absl::OkStatus(); },
     .planned_memory = internal::NativeMemorySampler::PlannedMemory,
     .start =
         [](const Options& options, Sources& sources, const Context& context,
            Preparations&) {
           return sources.StartNativeMemorySampler(
               context, options.native_interval.value());
         },
     .has_written = HasEvents},
};

}  // namespace

std::vector<SamplerKind> WantedSamplers(const Options& options) {
  std::vector<SamplerKind> wanted;
  for (const SamplerKind& kind : kKinds) {
    if (kind.is_wanted(options)) wanted.push_back(kind);
  }
  return wanted;
}

}  // namespace jfrw::session
