#include "profile/rewrite/rewriter.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "jfr_format/builder/chunk_builder.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/rewrite/constant_mapper.h"
#include "profile/rewrite/event_copier.h"
#include "profile/rewrite/read_input.h"
#include "profile/rewrite/selection.h"
#include "profile/rewrite/survey.h"
#include "profile/rewrite/value_copier.h"

namespace jfrw::rewrite {

namespace {

using format::ChunkTime;

// A chunk grows when its types gain fields or its ticks get longer.
size_t MaxOutputBytes(size_t input_bytes) {
  return std::clamp(16 * input_bytes, size_t{64} << 20, size_t{1} << 30);
}

std::vector<TypeFilter> ChooseTypes(const Survey& survey,
                                    const Options& options) {
  std::vector<TypeFilter> filters(survey.inputs.size());
  absl::flat_hash_set<std::string_view> supplied;
  for (size_t i = 0; i < filters.size(); ++i) {
    for (const auto& [type, count] : survey.inputs[i].event_counts) {
      if (count == 0 || (options.keep_type && !options.keep_type(i, type)))
        continue;
      filters[i].kept.insert(type);
      supplied.insert(type);
    }
  }
  // A type that is refused from one input is another's, even without events.
  for (size_t i = 0; options.keep_type && i < filters.size(); ++i) {
    for (const auto& [type, count] : survey.inputs[i].event_counts) {
      for (size_t other = 0; other < filters.size(); ++other) {
        if (options.keep_type(i, type) && !options.keep_type(other, type))
          filters[other].supplied_by_others.insert(type);
      }
    }
  }
  for (TypeFilter& filter : filters) {
    for (const std::string_view type : supplied) {
      if (!filter.kept.contains(type)) filter.supplied_by_others.insert(type);
    }
  }
  return filters;
}

// Writes one chunk for each input chunk that has something to keep.
class Rewriter {
 public:
  Rewriter(const Survey& survey, const Options& options, Output output)
      : survey_(survey),
        options_(options),
        output_(output),
        filters_(ChooseTypes(survey, options)),
        builder_(survey.types.types(), survey.region) {
    ConstantMapper::ReserveIds(survey.types.types(), builder_);
    for (const InputSurvey& input : survey.inputs) {
      selections_.push_back(SelectChunks(input, options.range));
      unread_ +=
          std::ranges::count_if(selections_.back(), &ChunkSelection::is_read);
      cut_short_ |= input.cut_short && options.range.end >= input.span.end;
    }
  }

  absl::StatusOr<Totals> Run(std::span<const Input> inputs) {
    if (unread_ == 0)
      return absl::OutOfRangeError(
          "nothing was recorded in that range of time");
    for (size_t i = 0; i < inputs.size(); ++i)
      JFRW_RETURN_IF_ERROR(CopyInput(inputs[i], i));
    if (cut_short_) {
      JFRW_RETURN_IF_ERROR(builder_.EndAsCutShort(
          [&](std::string_view bytes) { return Write(bytes); }));
    }
    return totals_;
  }

 private:
  absl::Status CopyInput(const Input& input, size_t index) {
    const std::vector<ChunkSurvey>& chunks = survey_.inputs[index].chunks;
    const auto changed = [&] {
      return absl::FailedPreconditionError(
          internal::Quote(input.name) +
          " is still being written; take a copy with jfrw dump");
    };
    size_t next = 0;
    JFRW_RETURN_IF_ERROR(
        ReadInput(input, [&](std::string_view bytes, uint64_t offset) {
          if (next == chunks.size() ||
              chunks[next].header_hash != HashOfHeader(bytes)) {
            return changed();
          }
          return CopyChunk(bytes, offset, index, next++);
        }));
    return next == chunks.size() ? absl::OkStatus() : changed();
  }

  absl::Status CopyChunk(std::string_view bytes, uint64_t offset, size_t input,
                         size_t index) {
    const ChunkSelection& selection = selections_[input][index];
    if (!selection.is_read) return absl::OkStatus();
    const ChunkTime& time = survey_.inputs[input].chunks[index].time;
    const TickMap clock(time, survey_.clock);
    const bool is_last = --unread_ == 0;
    bool is_written = selection.is_boundary || is_last;
    const uint64_t start = totals_.bytes;
    const auto write = [&](std::string_view piece) { return Write(piece); };
    absl::StatusOr<uint64_t> events;
    JFRW_RETURN_IF_ERROR(
        format::ReadChunk(bytes, offset, [&](const format::Chunk& chunk) {
          ValueCopier values(chunk, survey_.types, clock,
                             MaxOutputBytes(bytes.size()));
          ConstantMapper constants(chunk, survey_.threads,
                                   survey_.inputs[input].process, thread_ids_,
                                   values, builder_);
          const EventCopier::Choice choice{options_, filters_[input],
                                           TicksIn(options_.range, time),
                                           selection.descriptions, clock};
          events = EventCopier(chunk, choice, values, builder_).CopyAll(write);
          is_written |= events.value_or(0) != 0;
          if (is_written) constants.MapAllFrameTypes();
        }));
    JFRW_RETURN_IF_ERROR(events.status());
    if (!is_written) return absl::OkStatus();
    totals_.events += *events;
    ++totals_.chunks;
    const bool lacks_header = builder_.is_partly_written();
    JFRW_RETURN_IF_ERROR(
        builder_.EndChunk(OutputTime(time), is_last && !cut_short_, write));
    return lacks_header ? options_.overwrite(start, builder_.header())
                        : absl::OkStatus();
  }

  // The part of a chunk's time that is in the range, on the output's clock.
  ChunkTime OutputTime(const ChunkTime& given) {
    const TimeRange span = SpanOf(given);
    const int64_t begin = options_.range.Nearest(span.begin);
    const int64_t end = options_.range.Nearest(span.end);
    const ChunkTime& clock = survey_.clock;
    const int64_t ticks = TickMap(kWallClock, clock)(begin);
    const int64_t start = TickMap(clock, kWallClock)(ticks);
    // JMC drops a chunk that starts when an earlier one did.
    int64_t delay = 0;
    const auto delayed = [&] {
      return static_cast<int64_t>(static_cast<uint64_t>(start) + delay);
    };
    if (const auto taken = last_delays_.find(start);
        taken != last_delays_.end())
      delay = taken->second;
    while (!last_delays_.try_emplace(delayed()).second) ++delay;
    last_delays_[start] = delay;
    return {delayed(),
            std::max<int64_t>(Saturated(__int128_t{end} - delayed()), 0),
            Saturated(__int128_t{ticks} + ConvertSpan(delay, kNanosPerSecond,
                                                      clock.ticks_per_second)),
            clock.ticks_per_second};
  }

  absl::Status Write(std::string_view bytes) {
    totals_.bytes += bytes.size();
    return output_(bytes);
  }

  const Survey& survey_;
  const Options& options_;
  const Output output_;
  const std::vector<TypeFilter> filters_;                // By input.
  std::vector<std::vector<ChunkSelection>> selections_;  // By input and chunk.
  size_t unread_ = 0;  // Selected chunks that are still to come.
  bool cut_short_ = false;

  format::ChunkBuilder builder_;
  ThreadIds thread_ids_;
  // For each start that is taken, how much later the last chunk to want it was.
  absl::flat_hash_map<int64_t, int64_t> last_delays_;
  Totals totals_;
};

}  // namespace

absl::StatusOr<Totals> Rewrite(std::span<const Input> inputs,
                               const Survey& survey, const Options& options,
                               Output output) noexcept {
  return internal::NoThrow(
      [&] { return Rewriter(survey, options, output).Run(inputs); });
}

absl::StatusOr<Totals> Rewrite(std::span<const Input> inputs,
                               const Options& options, Output output) noexcept {
  JFRW_ASSIGN_OR_RETURN(const Survey survey, Survey::Of(inputs));
  return Rewrite(inputs, survey, options, output);
}

}  // namespace jfrw::rewrite
