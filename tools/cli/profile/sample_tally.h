#ifndef JFRW_TOOLS_CLI_PROFILE_SAMPLE_TALLY_H_
#define JFRW_TOOLS_CLI_PROFILE_SAMPLE_TALLY_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "jfr_format/reader/chunk_reader.h"
#include "tools/cli/profile/interner.h"
#include "tools/cli/profile/profile.h"

namespace jfrw::cli {

// Sorts every writer's samples into a profile's views. What a sample measures
// depends on settings that may follow it, so it waits for its chunk's end.
class SampleTally {
 public:
  // What a sampler's events measure.
  enum class Measure : uint8_t { kCpu, kWall, kBySettings, kOther };
  struct Sampler {
    std::string_view event;
    Measure measure;
    std::string_view weight_field;  // How many periods an event stands for.
  };

  // The samples of one event type in one chunk.
  class Series {
   public:
    Series(const Sampler& sampler, const format::ReadType& type);

   private:
    friend class SampleTally;
    enum State : uint8_t { kUnstated, kRunnable, kSleeping, kStateCount };
    struct Samples {
      absl::flat_hash_map<uint32_t, Weight> by_stack;
      absl::flat_hash_map<uint32_t, Weight> by_thread;
    };

    const Sampler* sampler_;
    int stack_, thread_, state_, weight_, period_;  // Fields, or -1.
    std::optional<uint64_t> last_state_id_;         // It seldom changes.
    State last_state_ = kUnstated;
    std::array<Samples, kStateCount> by_state_;
  };

  SampleTally(Interner& interner, Profile& profile)
      : interner_(interner), profile_(profile) {}

  // Valid until EndChunk(). Null unless `type` is a sampler's.
  Series* SeriesOf(const format::ReadType& type);
  void Add(const format::Chunk& chunk, Series& series,
           const format::ReadValue& event);

  // A jdk.ActiveSetting, or a datadog.DatadogProfilerConfig. Each holds until a
  // later one.
  void TakeSetting(const format::Chunk& chunk, const format::ReadValue& event);
  void TakeDatadogConfig(const format::ReadValue& event);

  void EndChunk(const format::Chunk& chunk);
  void Finish();

 private:
  // async-profiler states these only in a recording's first chunk.
  struct AsyncProfilerSettings {
    std::string event;
    uint64_t interval = 0;  // 0 for the default, here and in `wall`.
    std::optional<uint64_t> wall;

    uint64_t WallPeriod() const;
  };

  struct CpuSamples {
    Profile::View view;
    int64_t first_chunk_start = INT64_MAX;  // Since 1970.
    int64_t last_chunk_end = 0;
  };

  struct Destination {
    Profile::View* view;
    uint64_t period;
  };

  Destination Route(const format::Chunk& chunk, const Sampler& sampler,
                    Series::State state);
  Destination RouteForAsyncProfiler(const format::Chunk& chunk,
                                    Series::State state);
  Profile::View& CpuView(const format::Chunk& chunk, std::string_view event);

  Interner& interner_;
  Profile& profile_;
  std::map<std::string_view, uint64_t> periods_;  // By Sampler::event.
  std::optional<AsyncProfilerSettings> async_profiler_;
  std::map<std::string_view, CpuSamples> cpu_;  // By Sampler::event.

  // Of the current chunk.
  std::map<const format::ReadType*, Series> series_;
  bool has_cpu_time_samples_ = false;
  bool states_jdk_period_ = false;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PROFILE_SAMPLE_TALLY_H_
