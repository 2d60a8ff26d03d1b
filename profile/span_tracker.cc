#include "profile/span_tracker.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace jfrw::profile {
namespace {

using Span = OpenTrace::Span;

constexpr uint32_t kNone = OpenTrace::kNone;

std::string_view NameOf(const Span& span) {
  return span.name.empty() ? std::string_view("[unnamed]") : span.name;
}

// Whether more of a trace is to come, in the order in which traces close.
enum class Outlook : uint8_t { kEnded, kUnknown, kUnderWay };

Outlook OutlookOf(const OpenTrace& trace) {
  if (trace.is_complete()) return Outlook::kEnded;
  // A trace that its tracer does not sample has no span ids, and shows no end.
  const bool has_ids = std::ranges::any_of(
      trace.spans(), [](const Span& span) { return span.id != 0; });
  return has_ids ? Outlook::kUnderWay : Outlook::kUnknown;
}

// Where a span's time goes.
struct Placement {
  uint32_t row = SpanTable::kTop;
  bool is_kept = false;
  bool is_request = false;  // It is kept, and its parent is not.
  bool has_events = false;  // Kept ones, in it or in a descendant.
};

// Adds to `table` the spans that `selects` and their descendants. `order` is
// from OpenTrace::Close(). The result is by the index of a span.
std::vector<Placement> Place(TraceId trace, const std::vector<Span>& spans,
                             std::span<const uint32_t> order,
                             absl::FunctionRef<bool(const Span&)> selects,
                             SpanTable& table) {
  // An alias of a span that has not ended is shown beside it, by its own name.
  const auto parent_of = [&](const Span& span) {
    return span.is_alias && !spans[span.parent].has_ended
               ? spans[span.parent].parent
               : span.parent;
  };
  const auto is_part_of_parent = [&](const Span& span) {
    return span.is_alias && spans[span.parent].has_ended;
  };
  std::vector<Placement> places(spans.size());
  for (const uint32_t index : order) {
    const Span& span = spans[index];
    const uint32_t parent = parent_of(span);
    const bool inherits = parent != kNone && places[parent].is_kept;
    const bool is_selected = !is_part_of_parent(span) && selects(span);
    Placement& place = places[index];
    place.is_kept = inherits || is_selected;
    place.is_request = is_selected && !inherits;
    place.has_events = place.is_kept && span.self.events > 0;
  }
  for (const uint32_t index : order | std::views::reverse) {
    if (const uint32_t parent = parent_of(spans[index]); parent != kNone)
      places[parent].has_events |= places[index].has_events;
  }
  for (const uint32_t index : order) {
    const Span& span = spans[index];
    Placement& place = places[index];
    if (!place.has_events) continue;
    if (const uint32_t parent = parent_of(span); parent != kNone)
      place.row = places[parent].row;
    if (!span.is_unknown() && !is_part_of_parent(span))
      place.row = table.RowOf(place.row, NameOf(span));
    if (place.is_kept) table.Add(place.row, span.self);
    // Without an id there is no telling one request from the next.
    if (place.is_request && (span.id != 0 || !trace.empty()) &&
        table.WantsRequest(span.nanos())) {
      table.AddRequest({trace, span.id, std::string(NameOf(span)), span.begin,
                        span.nanos(), span.has_ended});
    }
  }
  table.Trim();
  return places;
}

}  // namespace

SpanTracker::SpanTracker(Options options)
    : options_(std::move(options)),
      lends_all_(options_.on_event && !options_.filter.selects_spans()),
      traces_seen_(options_.filter.traces.size()),
      spans_seen_(options_.filter.spans.size()) {}

bool SpanTracker::WantsTrace(TraceId id) {
  const Filter& filter = options_.filter;
  bool is_wanted = filter.selects_spans() && filter.traces.empty();
  for (size_t i = 0; i < filter.traces.size(); ++i) {
    if (filter.traces[i].Matches(id)) is_wanted = traces_seen_[i] = true;
  }
  return is_wanted;
}

bool SpanTracker::Selects(const Span& span) {
  const Filter& filter = options_.filter;
  bool is_named = filter.spans.empty() && !span.is_unknown();
  for (size_t i = 0; i < filter.spans.size(); ++i) {
    if (filter.spans[i].Matches(span.id, NameOf(span)))
      is_named = spans_seen_[i] = true;
  }
  return is_named && span.nanos() >= filter.min_nanos.value_or(0);
}

void SpanTracker::Update(TraceId id, absl::FunctionRef<void(Entry&)> change) {
  const auto [known, is_new] = open_.try_emplace(id);
  Entry& entry = known->second;
  if (is_new) {
    entry.is_wanted = WantsTrace(id);
    bytes_ += 2 * sizeof *known;  // The map may be half empty.
  }
  entry.last_use = ++uses_;
  bytes_ -= entry.trace.bytes();
  change(entry);
  if (entry.trace.needs_compacting()) {
    entry.trace.Compact([&](const Span& span) -> uint32_t {
      if (options_.on_event || (entry.is_wanted && options_.on_kept))
        return kNone;  // Ids must last.
      return Selects(span) ? 1 : 0;
    });
  }
  bytes_ += entry.trace.bytes();
  if (bytes_ > options_.max_bytes) CloseDownTo(options_.max_bytes / 2);
}

void SpanTracker::Add(const EventContext& context, const SpanTimes& times,
                      const RoutedEvent& event) {
  Update(context.trace, [&](Entry& entry) {
    const bool waits = entry.is_wanted || lends_all_;
    entry.trace.Add(context, times, waits ? &event : nullptr);
  });
}

void SpanTracker::End(const EndedSpan& span) {
  has_ended_spans_ = true;
  Update(span.trace, [&](Entry& entry) { entry.trace.End(span); });
}

void SpanTracker::CloseDownTo(size_t bytes) {
  // An event can be written a little after its span's end.
  const uint64_t recent = uses_ - (uses_ - uses_at_last_close_) / 4;
  uses_at_last_close_ = uses_;
  struct Candidate {
    Outlook outlook;
    uint64_t last_use;
    TraceId id;
  };
  std::vector<Candidate> candidates;
  candidates.reserve(open_.size());
  for (const auto& [id, entry] : open_) {
    const Outlook outlook =
        entry.last_use >= recent ? Outlook::kUnderWay : OutlookOf(entry.trace);
    candidates.push_back({outlook, entry.last_use, id});
  }
  std::ranges::sort(candidates, {}, [](const Candidate& each) {
    return std::pair(each.outlook, each.last_use);
  });
  for (const Candidate& candidate : candidates) {
    if (bytes_ <= bytes) break;
    const auto found = open_.find(candidate.id);
    Entry& entry = found->second;
    if (bytes > 0 && has_ended_spans_ && entry.is_wanted &&
        entry.last_use >= recent &&
        OutlookOf(entry.trace) == Outlook::kUnderWay) {
      ++outcome_.split_traces;
    }
    bytes_ -= entry.trace.bytes() + 2 * sizeof *found;
    Close(candidate.id, entry);
    open_.erase(found);
  }
}

void SpanTracker::Close(TraceId id, Entry& entry) {
  const std::vector<uint32_t> order = entry.trace.Close(!id.empty());
  const std::vector<Span>& spans = entry.trace.spans();
  Place(
      id, spans, order, [](const Span& span) { return !span.is_unknown(); },
      all_);
  const auto lend = [&](const OpenTrace::HeldEvent& held) {
    const Span& span = spans[held.span];
    const bool is_renamed = span.is_alias && spans[span.parent].has_ended;
    options_.on_event(
        held.event,
        {id, span.id, (is_renamed ? spans[span.parent] : span).name});
  };
  if (lends_all_) std::ranges::for_each(entry.trace.events(), lend);
  if (!entry.is_wanted) return;
  const std::vector<Placement> places = Place(
      id, spans, order, [&](const Span& span) { return Selects(span); }, kept_);
  for (const OpenTrace::HeldEvent& held : entry.trace.events()) {
    if (!places[held.span].is_kept) continue;
    held.event.AddToTotals();
    if (options_.on_event) lend(held);
  }
  for (size_t i = 0; i < spans.size(); ++i) {
    if (!places[i].is_kept) continue;
    outcome_.selected_any = true;
    if (options_.on_kept) options_.on_kept(id, spans[i]);
  }
}

void SpanTracker::Finish(Profile& profile) && {
  CloseDownTo(0);
  const Filter& filter = options_.filter;
  if (!filter.selects_spans()) {
    profile.spans = std::move(all_).Finish();
    return;
  }
  for (size_t i = 0; i < filter.traces.size(); ++i) {
    if (!traces_seen_[i])
      outcome_.unmatched.push_back(filter.traces[i].AsFlag());
  }
  for (size_t i = 0; i < filter.spans.size(); ++i) {
    if (!spans_seen_[i]) outcome_.unmatched.push_back(filter.spans[i].AsFlag());
  }
  outcome_.unfiltered = std::move(all_).Finish();
  profile.spans = std::move(kept_).Finish();
  profile.filter = std::move(outcome_);
}

}  // namespace jfrw::profile
