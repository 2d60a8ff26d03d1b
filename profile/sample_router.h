#ifndef JFRW_PROFILE_SAMPLE_ROUTER_H_
#define JFRW_PROFILE_SAMPLE_ROUTER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "jfr_format/reader/chunk_reader.h"
#include "profile/event.h"
#include "profile/views.h"

namespace jfrw::profile {

// Decides the view and the period of each writer's samples. An event normally
// goes to the view that lists its type. But async-profiler uses one type for
// several measurements, and two CPU samplers may record the same work.
//
// A setting can follow the samples that it describes, so ask about a chunk's
// events only after all of the chunk's settings and types have been read.
class SampleRouter {
 public:
  struct Destination {
    const ViewSpec* view = nullptr;
    // The event type, or async-profiler's name for what it sampled.
    std::string event;
    uint64_t period_nanos = 0;  // 0 if unknown, or if they are not samples.
    int64_t pid = 0;            // Only for a type that may yield to another.
  };

  // Whether ReadSetting() wants the events of `type`.
  static bool IsSetting(std::string_view type);

  void StartChunk(const format::Chunk& chunk);
  // A setting holds until a later one replaces it, across chunks.
  void ReadSetting(const format::Chunk& chunk, std::string_view type,
                   const format::ReadValue& event);
  // Says that the current chunk has events of `type`.
  void NoteEventsOf(std::string_view type);
  // Says whose they are, or 0 if that is not known.
  void NotePid(int64_t pid);

  // For the current chunk's events of `source` that are in `state`.
  Destination Route(const EventSource& source, ThreadState state);

  // After the last chunk: the view for the events that Route() gave `view`,
  // `event` and `pid`. It is another for CPU samples that overlap Datadog's in
  // time, which are in chunks of their own. It is null for the TLAB events of a
  // process that has allocation samples in any chunk, since a sample's weight
  // reaches back to the one before it.
  const ViewSpec* FinalView(const ViewSpec* view, std::string_view event,
                            int64_t pid) const;

  // Whether async-profiler may have skipped native allocations.
  bool SamplesNativeMemory() const {
    return !async_profiler_ || !async_profiler_->has_every_malloc;
  }

 private:
  // async-profiler states these only in a recording's first chunk.
  struct AsyncProfilerSettings {
    std::string event;
    uint64_t interval = 0;  // 0 for the default, here and in `wall`.
    std::optional<uint64_t> wall;
    bool has_every_malloc = false;

    uint64_t WallPeriod() const;
  };

  // In nanoseconds since 1970.
  struct TimeRange {
    int64_t start = INT64_MAX;
    int64_t end = 0;
  };

  void ReadActiveSetting(const format::Chunk& chunk,
                         const format::ReadValue& event);
  Destination RouteForAsyncProfiler(ThreadState state);
  Destination RouteCpuSamples(std::string_view type, uint64_t period);

  // Both by EventSource::type.
  std::map<std::string_view, uint64_t> periods_;
  std::map<std::string_view, TimeRange> cpu_chunks_;
  std::optional<AsyncProfilerSettings> async_profiler_;
  std::set<int64_t> pids_with_allocation_samples_;

  // Of the current chunk.
  TimeRange chunk_time_;
  bool has_cpu_time_samples_ = false;
  bool has_allocation_samples_ = false;
  int64_t pid_ = 0;
  bool states_jdk_period_ = false;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_SAMPLE_ROUTER_H_
