#ifndef JFRW_PROFILE_SPAN_TRACKER_H_
#define JFRW_PROFILE_SPAN_TRACKER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "profile/aggregator.h"
#include "profile/event.h"
#include "profile/filter.h"
#include "profile/open_trace.h"
#include "profile/profile.h"
#include "profile/span_table.h"

namespace jfrw::profile {

// Is lent an event, or the sum of equal ones, and their span. That has its
// final name if the file gives it in time, no times, and is empty outside any
// span.
using EventSink = std::function<void(const RoutedEvent&, const EventContext&)>;

// Adds time up by span, and applies the filter, in one pass.
//
// A span's final name, parent and duration follow its events in the file. So a
// trace stays open until the input ends or memory runs short. Then the traces
// that have ended close first, and next those that have been quiet longest.
// With a filter, the events of open traces wait here, and those that pass reach
// their totals when their trace closes.
class SpanTracker {
 public:
  struct Options {
    Filter filter;
    size_t max_bytes = size_t{48} << 20;  // For the open traces.
    // Gets each span whose events pass the filter.
    std::function<void(TraceId, const OpenTrace::Span&)> on_kept;
    // Gets all that passes the filter, in no order. Events then wait here with
    // or without a filter.
    EventSink on_event;
  };

  explicit SpanTracker(Options options);

  void Add(const EventContext& context, const SpanTimes& times,
           const RoutedEvent& event);
  void End(const EndedSpan& span);

  // Closes all traces, and sets the profile's `spans` and `filter`.
  void Finish(Profile& profile) &&;

 private:
  struct Entry {
    OpenTrace trace;
    uint64_t last_use = 0;
    bool is_wanted = false;  // It meets the filter's trace ids.
  };

  void Update(TraceId id, absl::FunctionRef<void(Entry&)> change);
  bool WantsTrace(TraceId id);
  bool Selects(const OpenTrace::Span& span);
  void CloseDownTo(size_t bytes);
  void Close(TraceId id, Entry& entry);

  const Options options_;
  const bool lends_all_;
  absl::flat_hash_map<TraceId, Entry> open_;
  size_t bytes_ = 0;
  uint64_t uses_ = 0;
  uint64_t uses_at_last_close_ = 0;
  bool has_ended_spans_ = false;

  SpanTable all_;
  SpanTable kept_;
  std::vector<bool> traces_seen_;  // By the index of a value in the filter.
  std::vector<bool> spans_seen_;
  FilterOutcome outcome_;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_SPAN_TRACKER_H_
