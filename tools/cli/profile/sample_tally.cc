#include "tools/cli/profile/sample_tally.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "jfr_format/utf8.h"
#include "tools/cli/profile/saturating.h"

namespace jfrw::cli {
namespace {

using format::ReadValue;
using enum SampleTally::Measure;

constexpr std::string_view kExecution = "jdk.ExecutionSample";
constexpr std::string_view kCpuTime = "jdk.CPUTimeSample";
constexpr std::string_view kAsyncProfilerWall = "profiler.WallClockSample";
constexpr std::string_view kDatadogCpu = "datadog.ExecutionSample";
constexpr std::string_view kDatadogWall = "datadog.MethodSample";

constexpr SampleTally::Sampler kSamplers[] = {
    {kExecution, kBySettings},
    {kCpuTime, kCpu},
    {kDatadogCpu, kCpu, "weight"},
    {kAsyncProfilerWall, kWall, "samples"},
    {kDatadogWall, kWall, "weight"},
    // Each period the JDK takes one thread that is in a native method, running
    // or blocked, so these measure neither CPU nor wall time.
    {"jdk.NativeMethodSample", kOther},
};

// async-profiler's events whose interval is CPU time, and its defaults.
constexpr std::string_view kCpuEvents[] = {"",           "cpu",    "cpu-clock",
                                           "task-clock", "itimer", "ctimer"};
constexpr uint64_t kMilli = 1'000'000;
constexpr uint64_t kDefaultCpuPeriod = 10 * kMilli;
constexpr uint64_t kDefaultWallPeriod = 50 * kMilli;

constexpr size_t kMaxSettingBytes = 256;

const SampleTally::Sampler* FindSampler(std::string_view event) {
  const auto* const found =
      std::ranges::find(kSamplers, event, &SampleTally::Sampler::event);
  return found == std::end(kSamplers) ? nullptr : found;
}

// "20 ms", or async-profiler's bare nanoseconds. Anything else is 0.
uint64_t ParsePeriod(std::string_view text) {
  int64_t nanos = 0;
  absl::Duration span;
  if (absl::SimpleAtoi(text, &nanos)) return NotNegative(nanos);
  return absl::ParseDuration(absl::StrReplaceAll(text, {{" ", ""}}), &span)
             ? NotNegative(absl::ToInt64Nanoseconds(span))
             : 0;
}

}  // namespace

SampleTally::Series::Series(const Sampler& sampler,
                            const format::ReadType& type)
    : sampler_(&sampler),
      stack_(type.IndexOf("stackTrace")),
      thread_(
          std::max(type.IndexOf("eventThread"), type.IndexOf("sampledThread"))),
      state_(sampler.measure == kBySettings ? type.IndexOf("state") : -1),
      weight_(type.IndexOf(sampler.weight_field)),
      period_(type.IndexOf("samplingPeriod")) {}

uint64_t SampleTally::AsyncProfilerSettings::WallPeriod() const {
  const uint64_t stated = wall.value_or(event == "wall" ? interval : 0);
  return stated != 0 ? stated : kDefaultWallPeriod;
}

SampleTally::Series* SampleTally::SeriesOf(const format::ReadType& type) {
  const Sampler* const sampler = FindSampler(type.name);
  if (sampler == nullptr) return nullptr;
  has_cpu_time_samples_ |= sampler->event == kCpuTime;
  return &series_.try_emplace(&type, *sampler, type).first->second;
}

void SampleTally::Add(const format::Chunk& chunk, Series& series,
                      const ReadValue& event) {
  const ReadValue state = event.At(series.state_);
  if (series.last_state_id_ != state.id()) {
    series.last_state_id_ = state.id();
    const std::string_view name = state.Text();
    series.last_state_ = name == "STATE_RUNNABLE"   ? Series::kRunnable
                         : name == "STATE_SLEEPING" ? Series::kSleeping
                                                    : Series::kUnstated;
  }
  Weight weight{1, 0};
  if (series.weight_ >= 0)
    weight.count = std::max<int64_t>(event.At(series.weight_).Int(), 1);
  if (series.period_ >= 0)
    weight.nanos = NotNegative(chunk.ToNanos(event.At(series.period_).Int()));
  Series::Samples& samples = series.by_state_[series.last_state_];
  samples.by_stack[interner_.Stack(event.At(series.stack_))] += weight;
  samples.by_thread[interner_.Thread(event.At(series.thread_))] += weight;
}

void SampleTally::TakeSetting(const format::Chunk& chunk,
                              const ReadValue& event) {
  const auto type = chunk.metadata().types.find(event["id"].Int());
  if (type == chunk.metadata().types.end()) return;
  const std::string_view name = event["name"].Text();
  const auto value = [&] {
    return format::CutUtf8(event["value"].Text(), kMaxSettingBytes);
  };
  if (type->second.name == "jdk.ActiveRecording" && name == "event")
    async_profiler_ = {.event = std::string(value())};
  const Sampler* const sampler = FindSampler(type->second.name);
  if (sampler == nullptr) return;
  if (name == "period" || name == "interval")
    periods_[sampler->event] = ParsePeriod(value());
  if (sampler->event != kExecution) return;
  states_jdk_period_ |= name == "period";
  if (!async_profiler_) return;
  if (name == "interval") async_profiler_->interval = ParsePeriod(value());
  if (name == "wall") async_profiler_->wall = ParsePeriod(value());
}

void SampleTally::TakeDatadogConfig(const ReadValue& event) {
  periods_[kDatadogCpu] =
      Product(NotNegative(event["cpuInterval"].Int()), kMilli);
  periods_[kDatadogWall] =
      Product(NotNegative(event["wallInterval"].Int()), kMilli);
}

Profile::View& SampleTally::CpuView(const format::Chunk& chunk,
                                    std::string_view event) {
  // With both of the JDK's samplers on, the same work is in both.
  if (event == kExecution && has_cpu_time_samples_)
    return profile_.other_samples[std::string(event)];
  CpuSamples& samples = cpu_[event];
  const auto [start, end] = SpanOf(chunk.time());
  samples.first_chunk_start = std::min(samples.first_chunk_start, start);
  samples.last_chunk_end = std::max(samples.last_chunk_end, end);
  return samples.view;
}

// It writes jdk.ExecutionSample for whatever its main event is, and with
// nobatch for the wall clock too. Only the latter then have a state.
SampleTally::Destination SampleTally::RouteForAsyncProfiler(
    const format::Chunk& chunk, Series::State state) {
  const AsyncProfilerSettings& settings = *async_profiler_;
  if (settings.event == "wall" || state == Series::kSleeping ||
      (state == Series::kRunnable && settings.wall)) {
    return {&profile_.wall, settings.WallPeriod()};
  }
  if (std::ranges::count(kCpuEvents, settings.event) == 0)
    return {&profile_.other_samples[settings.event], 0};
  return {&CpuView(chunk, kExecution),
          settings.interval != 0 ? settings.interval : kDefaultCpuPeriod};
}

SampleTally::Destination SampleTally::Route(const format::Chunk& chunk,
                                            const Sampler& sampler,
                                            Series::State state) {
  if (async_profiler_ && sampler.event == kAsyncProfilerWall)
    return {&profile_.wall, async_profiler_->WallPeriod()};
  if (async_profiler_ && sampler.event == kExecution && !states_jdk_period_)
    return RouteForAsyncProfiler(chunk, state);
  if (sampler.measure == kOther)
    return {&profile_.other_samples[std::string(sampler.event)], 0};
  const bool is_wall = sampler.measure == kWall || state == Series::kSleeping;
  return {is_wall ? &profile_.wall : &CpuView(chunk, sampler.event),
          periods_[sampler.event]};
}

void SampleTally::EndChunk(const format::Chunk& chunk) {
  for (const auto& [type, series] : series_) {
    for (const auto state :
         {Series::kUnstated, Series::kRunnable, Series::kSleeping}) {
      const Series::Samples& samples = series.by_state_[state];
      if (samples.by_stack.empty()) continue;
      const auto [view, period] = Route(chunk, *series.sampler_, state);
      const auto timed = [&](Weight weight) {
        if (weight.nanos == 0) weight.nanos = Product(weight.count, period);
        return weight;
      };
      for (const auto& [stack, weight] : samples.by_stack) {
        view->by_stack[stack] += timed(weight);
        view->total += timed(weight);
      }
      for (const auto& [thread, weight] : samples.by_thread)
        view->by_thread[thread] += timed(weight);
    }
  }
  series_.clear();
  has_cpu_time_samples_ = states_jdk_period_ = false;
}

void SampleTally::Finish() {
  // Datadog's samples are in chunks of their own, beside the JDK's.
  const CpuSamples& datadog = cpu_[kDatadogCpu];
  for (const auto& [event, samples] : cpu_) {
    const bool repeats_datadog =
        event != kDatadogCpu &&
        samples.first_chunk_start < datadog.last_chunk_end &&
        datadog.first_chunk_start < samples.last_chunk_end;
    (repeats_datadog ? profile_.other_samples[std::string(event)]
                     : profile_.cpu) += samples.view;
  }
}

}  // namespace jfrw::cli
