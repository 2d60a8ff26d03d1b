#include "profile/rewrite/survey.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/rewrite/read_input.h"

namespace jfrw::rewrite {

namespace {

using format::ChunkTime;
using format::ReadValue;
using format::Type;
using Writer = InputSurvey::Writer;

constexpr int64_t kMilli = 1'000'000;

struct TypeTally {
  explicit TypeTally(const Type& type)
      : times(type), description(DescriptionBit(type.name)) {}

  EventTimes times;
  Descriptions description;
  uint64_t count = 0;
};

void ReadDescription(const Type& type, const ReadValue& event,
                     InputSurvey& input) {
  if (type.name == "jfrw.Clock") {
    input.writer = Writer::kJfrw;
    input.is_monotonic = event["name"].Text() == "monotonic";
  } else if (type.name == "jfrw.Process" && input.pid == 0) {
    input.pid = event["pid"].Int();
  } else if (type.name == "jdk.JVMInformation" && input.jvm_start_millis == 0) {
    input.pid = event["pid"].Int();
    input.jvm_start_millis = event["jvmStartTime"].Int();
  }
}

void ReadEvents(const format::Chunk& chunk, ChunkSurvey& found,
                InputSurvey& input) {
  absl::flat_hash_map<const Type*, TypeTally> tallies;
  const Type* last_type = nullptr;
  TypeTally* tally = nullptr;
  chunk.ForEachEvent([&](const Type& type, const ReadValue& event) {
    if (std::exchange(last_type, &type) != &type)
      tally = &tallies.try_emplace(&type, type).first->second;
    ++tally->count;
    if (tally->description == 0) {
      found.event_ticks.Include(tally->times(event));
    } else {
      found.descriptions |= tally->description;
      ReadDescription(type, event, input);
    }
  });
  for (const auto& [type, sum] : tallies) {
    if (type->is_event())
      input.event_counts[std::string(type->name)] += sum.count;
  }
}

void ReadChunk(const format::Chunk& chunk, Survey& survey) {
  InputSurvey& input = survey.inputs.back();
  ChunkSurvey& found = input.chunks.back();
  found.time = chunk.time();
  found.is_filler = true;
  const format::TypeSet& types = chunk.metadata().types;
  for (const auto& [id, type] : types.by_id()) {
    if (!type.is_event()) continue;
    found.is_filler = false;
    input.event_counts.try_emplace(std::string(type.name));
    if (type.name == "profiler.Log" && input.writer == Writer::kJdk)
      input.writer = Writer::kAsyncProfiler;
  }
  // Release 0.1.0's merge added such chunks after the recording's end.
  if (chunk.is_from_jfrw() || chunk.FindType("jfrw.OffCpu") == nullptr)
    input.cut_short = chunk.EndsInUnfinishedPad();
  if (found.is_filler) return;
  if (survey.types.types().by_id().empty())
    survey.region = chunk.metadata().region;
  survey.types.Add(types);
  ReadEvents(chunk, found, input);
  if (const Type* const thread = chunk.FindType(kThreadTypeName)) {
    for (const uint64_t id : chunk.ConstantsOf(*thread).SortedIds())
      survey.threads.Add(ThreadIdentity::Of(chunk.Constant(*thread, id)));
  }
}

// JDK 8 and 11 round a chunk's start down to a millisecond. If all chunks fit
// one offset between ticks and wall time, the largest is nearest to the truth.
void RefineMillisecondStarts(std::vector<ChunkSurvey>& chunks) {
  constexpr int64_t kErrorOfADouble = 256;
  const auto offset = [](const ChunkTime& time) {
    return Saturated(__int128_t{time.start_nanos} - time.start_ticks);
  };
  TimeRange offsets;
  for (const ChunkSurvey& chunk : chunks) {
    const int64_t rest = chunk.time.start_nanos % kMilli;
    if (chunk.time.ticks_per_second != kNanosPerSecond ||
        std::min(rest, kMilli - rest) > kErrorOfADouble) {
      return;
    }
    offsets.Include({offset(chunk.time), offset(chunk.time)});
  }
  if (__int128_t{offsets.end} - offsets.begin > 2 * kMilli) return;
  for (ChunkSurvey& chunk : chunks) {
    chunk.time.start_nanos =
        Saturated(__int128_t{chunk.time.start_ticks} + offsets.end);
  }
}

bool AreOtherProcesses(const InputSurvey& a, const InputSurvey& b) {
  if (a.pid != 0 && b.pid != 0 && a.pid != b.pid) return true;
  if (a.jvm_start_millis == 0 || b.jvm_start_millis == 0) return false;
  const auto life = [](const InputSurvey& input) {
    return TimeRange{Saturated(__int128_t{input.jvm_start_millis} * kMilli),
                     input.span.end};
  };
  // In containers, pids repeat. Writers mean different moments by the start.
  if (a.writer != b.writer) return !life(a).Overlaps(life(b));
  const __int128_t apart = __int128_t{a.jvm_start_millis} - b.jvm_start_millis;
  const int64_t tolerance = a.writer == Writer::kJdk ? 0 : 50;
  return std::max(apart, -apart) > tolerance;
}

// The first process that no input sets apart from the last input.
int ProcessOfLast(std::span<const InputSurvey> inputs) {
  std::vector<bool> is_other(inputs.size());
  for (const InputSurvey& earlier : inputs.first(inputs.size() - 1)) {
    if (AreOtherProcesses(earlier, inputs.back()))
      is_other[earlier.process] = true;
  }
  return static_cast<int>(std::find(is_other.begin(), is_other.end(), false) -
                          is_other.begin());
}

absl::Status AddInput(const Input& input, bool is_merge, Survey& survey) {
  InputSurvey& found = survey.inputs.emplace_back();
  JFRW_RETURN_IF_ERROR(
      ReadInput(input, [&](std::string_view bytes, uint64_t offset) {
        found.chunks.push_back({HashOfHeader(bytes)});
        return format::ReadChunk(
            bytes, offset,
            [&](const format::Chunk& chunk) { ReadChunk(chunk, survey); },
            is_merge ? format::Constants::kRead : format::Constants::kSkip);
      }));
  found.cut_short |= input.cut_short;
  if (is_merge) RefineMillisecondStarts(found.chunks);
  for (ChunkSurvey& chunk : found.chunks) {
    chunk.time.start_nanos =
        Saturated(__int128_t{chunk.time.start_nanos} + input.shift_nanos);
    if (!chunk.is_filler) found.span.Include(SpanOf(chunk.time));
  }
  survey.span.Include(found.span);
  found.process = ProcessOfLast(survey.inputs);
  if (is_merge)
    survey.threads.EndInput(found.process, found.writer == Writer::kJfrw);
  return absl::OkStatus();
}

// Prefers CLOCK_MONOTONIC, so that the output still lines up with perf.
ChunkTime ChooseClock(const Survey& survey) {
  std::optional<ChunkTime> clock;
  bool is_monotonic = false;
  int64_t fastest = 0;
  for (const InputSurvey& input : survey.inputs) {
    for (const ChunkSurvey& chunk : input.chunks) {
      if (chunk.is_filler) continue;
      fastest = std::max(fastest, chunk.time.ticks_per_second);
      if (clock && (is_monotonic || !input.is_monotonic)) continue;
      clock = chunk.time;
      is_monotonic = input.is_monotonic;
    }
  }
  const ChunkTime chosen = clock.value_or(kWallClock);
  const bool is_too_coarse =
      chosen.ticks_per_second < std::min(fastest, kNanosPerSecond);
  // Negative ticks would take nine bytes each.
  const bool starts_too_late =
      TickMap(kWallClock, chosen)(survey.span.begin) < 0;
  if (!is_too_coarse && !starts_too_late) return chosen;
  return {.start_nanos = survey.span.begin,
          .start_ticks = kNanosPerSecond,
          .ticks_per_second = kNanosPerSecond};
}

}  // namespace

size_t HashOfHeader(std::string_view chunk) {
  return absl::HashOf(chunk.substr(0, format::kChunkHeaderSize));
}

absl::StatusOr<Survey> Survey::Of(std::span<const Input> inputs) noexcept {
  return internal::NoThrow([&]() -> absl::StatusOr<Survey> {
    Survey survey;
    for (const Input& input : inputs)
      JFRW_RETURN_IF_ERROR(AddInput(input, inputs.size() > 1, survey));
    if (survey.span.begin > survey.span.end) {
      return absl::FailedPreconditionError(
          "there is nothing to rewrite: no chunk declares an event type");
    }
    try {
      survey.types.Finish();
    } catch (const LimitExceeded& limit) {
      return absl::UnimplementedError(limit.what);
    }
    survey.clock = ChooseClock(survey);
    return survey;
  });
}

}  // namespace jfrw::rewrite
