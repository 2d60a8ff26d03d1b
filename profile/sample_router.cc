#include "profile/sample_router.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "jfr_format/utf8.h"
#include "profile/saturating.h"

namespace jfrw::profile {
namespace {

using format::ReadValue;

constexpr std::string_view kExecution = "jdk.ExecutionSample";
constexpr std::string_view kCpuTime = "jdk.CPUTimeSample";
constexpr std::string_view kAsyncProfilerWall = "profiler.WallClockSample";
constexpr std::string_view kDatadogCpu = "datadog.ExecutionSample";
constexpr std::string_view kDatadogWall = "datadog.MethodSample";
constexpr std::string_view kActiveSetting = "jdk.ActiveSetting";
constexpr std::string_view kDatadogConfig = "datadog.DatadogProfilerConfig";

// async-profiler's events whose interval is CPU time, and its defaults.
constexpr std::string_view kCpuEvents[] = {"",           "cpu",    "cpu-clock",
                                           "task-clock", "itimer", "ctimer"};
constexpr uint64_t kMilli = 1'000'000;
constexpr uint64_t kDefaultCpuPeriod = 10 * kMilli;
constexpr uint64_t kDefaultWallPeriod = 50 * kMilli;

constexpr size_t kMaxSettingBytes = 256;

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

uint64_t SampleRouter::AsyncProfilerSettings::WallPeriod() const {
  const uint64_t stated = wall.value_or(event == "wall" ? interval : 0);
  return stated != 0 ? stated : kDefaultWallPeriod;
}

bool SampleRouter::IsSetting(std::string_view type) {
  return type == kActiveSetting || type == kDatadogConfig;
}

void SampleRouter::StartChunk(const format::Chunk& chunk) {
  const auto [start, end] = SpanOf(chunk.time());
  chunk_time_ = {start, end};
  has_cpu_time_samples_ = has_allocation_samples_ = states_jdk_period_ = false;
}

void SampleRouter::ReadSetting(const format::Chunk& chunk,
                               std::string_view type, const ReadValue& event) {
  if (type == kActiveSetting) {
    ReadActiveSetting(chunk, event);
    return;
  }
  periods_[kDatadogCpu] =
      Product(NotNegative(event["cpuInterval"].Int()), kMilli);
  periods_[kDatadogWall] =
      Product(NotNegative(event["wallInterval"].Int()), kMilli);
}

void SampleRouter::ReadActiveSetting(const format::Chunk& chunk,
                                     const ReadValue& event) {
  const format::Type* const type =
      chunk.metadata().types.Find(event["id"].Int());
  if (type == nullptr) return;
  const std::string_view name = event["name"].Text();
  const auto value = [&] {
    return format::CutUtf8(event["value"].Text(), kMaxSettingBytes);
  };
  if (type->name == "jdk.ActiveRecording" && name == "event")
    async_profiler_ = {.event = std::string(value())};
  if (async_profiler_ && type->name == kMallocType && name == "nativemem")
    async_profiler_->has_every_malloc = value() == "0" || value() == "1";
  const EventSource* const source = FindSource(type->name);
  if (source == nullptr || !source->has_period_setting) return;
  if (name == "period" || name == "interval")
    periods_[source->type] = ParsePeriod(value());
  if (source->type != kExecution) return;
  states_jdk_period_ |= name == "period";
  if (!async_profiler_) return;
  if (name == "interval") async_profiler_->interval = ParsePeriod(value());
  if (name == "wall") async_profiler_->wall = ParsePeriod(value());
}

void SampleRouter::NoteEventsOf(std::string_view type) {
  has_cpu_time_samples_ |= type == kCpuTime;
  // A filter may leave none of them, and must not change which source counts.
  has_allocation_samples_ |= type == kAllocationSampleType;
  if (type == kDatadogCpu) RouteCpuSamples(kDatadogCpu, 0);
}

void SampleRouter::NotePid(int64_t pid) {
  pid_ = pid;
  if (has_allocation_samples_) pids_with_allocation_samples_.insert(pid);
}

SampleRouter::Destination SampleRouter::RouteCpuSamples(std::string_view type,
                                                        uint64_t period) {
  // With both of the JDK's samplers on, the same work is in both.
  if (type == kExecution && has_cpu_time_samples_)
    return {&ViewNamed(kViewPerEvent), std::string(type), period};
  TimeRange& range = cpu_chunks_[type];
  range = {std::min(range.start, chunk_time_.start),
           std::max(range.end, chunk_time_.end)};
  return {&ViewNamed(kCpuView), std::string(type), period};
}

// It writes jdk.ExecutionSample for whatever its main event is, and with
// nobatch for the wall clock too. Only the latter then have a state.
SampleRouter::Destination SampleRouter::RouteForAsyncProfiler(
    ThreadState state) {
  const AsyncProfilerSettings& settings = *async_profiler_;
  if (settings.event == "wall" || state == ThreadState::kSleeping ||
      (state == ThreadState::kRunnable && settings.wall)) {
    return {&ViewNamed(kWallView), std::string(kExecution),
            settings.WallPeriod()};
  }
  if (std::ranges::count(kCpuEvents, settings.event) == 0)
    return {&ViewNamed(kViewPerEvent), settings.event};
  return RouteCpuSamples(kExecution, settings.interval != 0
                                         ? settings.interval
                                         : kDefaultCpuPeriod);
}

SampleRouter::Destination SampleRouter::Route(const EventSource& source,
                                              ThreadState state) {
  if (source.yields_to == kAllocationSampleType)
    return {&ViewListing(source), std::string(source.type), 0, pid_};
  if (async_profiler_ && source.type == kExecution && !states_jdk_period_)
    return RouteForAsyncProfiler(state);
  const uint64_t period = async_profiler_ && source.type == kAsyncProfilerWall
                              ? async_profiler_->WallPeriod()
                              : periods_[source.type];
  const ViewSpec& view = state == ThreadState::kSleeping ? ViewNamed(kWallView)
                                                         : ViewListing(source);
  if (view.name == kCpuView) return RouteCpuSamples(source.type, period);
  return {&view, std::string(source.type), period};
}

const ViewSpec* SampleRouter::FinalView(const ViewSpec* view,
                                        std::string_view event,
                                        int64_t pid) const {
  if (view->name == kAllocationView && !FindSource(event)->yields_to.empty() &&
      pids_with_allocation_samples_.contains(pid))
    return nullptr;
  const auto datadog = cpu_chunks_.find(kDatadogCpu);
  if (view->name != kCpuView || event == kDatadogCpu ||
      datadog == cpu_chunks_.end())
    return view;
  const TimeRange& range = cpu_chunks_.at(event);
  const bool overlaps =
      range.start < datadog->second.end && datadog->second.start < range.end;
  return overlaps ? &ViewNamed(kViewPerEvent) : view;
}

}  // namespace jfrw::profile
