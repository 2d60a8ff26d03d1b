// What a recording says about traces and spans. Its size is bounded, however
// many spans and names the recording has.
#ifndef JFRW_PROFILE_SPANS_H_
#define JFRW_PROFILE_SPANS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "profile/views.h"

namespace jfrw::profile {

// A context holds no more of a name, so no more of it is compared or shown.
inline constexpr size_t kSpanNameBytes = 255;

struct TraceId {
  bool operator==(const TraceId&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const TraceId& id) {
    return Hash::combine(std::move(hash), id.high, id.low);
  }

  bool empty() const { return high == 0 && low == 0; }
  std::string ToHex() const;  // 32 digits.

  uint64_t high = 0;
  uint64_t low = 0;
};

struct Weight;

// Times are in nanoseconds.
struct SpanTimes {
  // Of one event.
  static SpanTimes Of(const ViewSpec& view, const Weight& weight,
                      bool is_waiting);

  SpanTimes& operator+=(const SpanTimes& other);  // Saturates.

  // What spans are sorted by. A sum never ranks below one of its parts.
  std::tuple<uint64_t, uint64_t, uint64_t> Rank() const;

  uint64_t events = 0;
  uint64_t wall = 0;
  uint64_t waiting = 0;  // A part of `wall`.
  uint64_t cpu = 0;
  uint64_t lock = 0;
  uint64_t allocated = 0;  // Bytes, on the heap or natively.
};

struct SpanSummary {
  // The spans that have one name, under ancestors that have the same names.
  struct Row {
    std::string name;
    uint32_t parent = 0;  // The index of an earlier row.
    SpanTimes total;      // With the descendants' time.
  };

  // An outermost span, of all or of those that a filter selects.
  struct Request {
    TraceId trace;
    uint64_t span_id = 0;
    std::string name;
    int64_t start_nanos = 0;  // Since 1970.
    uint64_t nanos = 0;
    bool is_exact = false;  // Otherwise `nanos` is the extent of its events.
  };

  bool empty() const { return rows.empty() || rows[0].total.events == 0; }

  // The indexes of the rows that have events, heaviest first, without row 0. A
  // row comes before its children.
  std::vector<uint32_t> RankedRows() const;

  std::vector<Row> rows;         // The first has no name, and sums all spans.
  std::vector<Request> slowest;  // Slowest first, and one for each trace.
};

// What there is to say about a filter. Empty without one.
struct FilterOutcome {
  SpanSummary unfiltered;
  // The values that no span has, as flags: "--span 'a'".
  std::vector<std::string> unmatched;
  bool selected_any = false;  // Some span passed, with or without events.
  // Traces that were judged in parts, for want of memory.
  uint64_t split_traces = 0;
  // How many events had passed after each of these kinds, in this order.
  uint64_t in_range = 0;
  uint64_t on_threads = 0;
  uint64_t with_stacks = 0;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_SPANS_H_
