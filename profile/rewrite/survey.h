#ifndef JFRW_PROFILE_REWRITE_SURVEY_H_
#define JFRW_PROFILE_REWRITE_SURVEY_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "jfr_format/chunk.h"
#include "jfr_format/metadata.h"
#include "profile/rewrite/event_roles.h"
#include "profile/rewrite/input.h"
#include "profile/rewrite/thread_directory.h"
#include "profile/rewrite/time_map.h"
#include "profile/rewrite/type_union.h"

namespace jfrw::rewrite {

struct ChunkSurvey {
  size_t header_hash = 0;  // Shows whether the input changes later.
  bool is_filler = false;  // It declares no event type.
  format::ChunkTime time;  // Its wall time is corrected and shifted.
  TimeRange event_ticks;   // Of the events that are not descriptions.
  Descriptions descriptions = 0;
};

struct InputSurvey {
  enum class Writer : uint8_t { kJdk, kAsyncProfiler, kJfrw };

  std::vector<ChunkSurvey> chunks;
  TimeRange span;  // Of its chunks.
  // Of every event type that it declares.
  std::map<std::string, uint64_t, std::less<>> event_counts;
  bool cut_short = false;
  Writer writer = Writer::kJdk;
  bool is_monotonic = false;  // Its ticks are CLOCK_MONOTONIC.

  // From jdk.JVMInformation, or 0.
  int64_t pid = 0;
  int64_t jvm_start_millis = 0;
  // Inputs share this number unless they show that their processes differ.
  int process = 0;
};

// What must be known of all inputs before the first chunk is written.
struct Survey {
  // Reads each input once. It fails as Rewrite() does.
  static absl::StatusOr<Survey> Of(std::span<const Input> inputs) noexcept;

  std::vector<InputSurvey> inputs;
  TimeRange span;
  format::ChunkTime clock;  // The output's mapping from ticks to wall time.
  format::Region region;    // The first input's.
  TypeUnion types;
  ThreadDirectory threads;  // Empty for a single input.
};

size_t HashOfHeader(std::string_view chunk);

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_SURVEY_H_
