#include "profile/open_trace.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "absl/hash/hash.h"

namespace jfrw::profile {
namespace {

constexpr size_t kSpansWithoutIndex = 16;
constexpr size_t kCompactFrom = 32'768;  // Spans and events.
// The newest spans are not merged, because more of their events may follow.
constexpr size_t kRecentSpans = 8192;

uint64_t NameKey(std::string_view name) { return absl::HashOf(name) | 1; }

void Extend(OpenTrace::Span& span, int64_t begin, int64_t end) {
  if (span.has_ended) return;
  span.begin = std::min(span.begin, begin);
  span.end = std::max(span.end, end);
}

}  // namespace

OpenTrace::Key OpenTrace::KeyOf(const Span& span) {
  return {span.id, span.is_alias || span.id == 0 ? NameKey(span.name) : 0};
}

uint32_t OpenTrace::Find(Key key) const {
  if (index_ != nullptr) {
    const auto found = index_->find(key);
    return found == index_->end() ? kNone : found->second;
  }
  for (uint32_t i = 0; i < spans_.size(); ++i) {
    if (spans_[i].id == key.first && KeyOf(spans_[i]) == key) return i;
  }
  return kNone;
}

uint32_t OpenTrace::Insert(Span span) {
  name_bytes_ += span.name.size();
  if (!span.has_ended && !span.is_alias) ++unended_;
  spans_.push_back(std::move(span));
  if (index_ == nullptr && spans_.size() > kSpansWithoutIndex) {
    index_ = std::make_unique<absl::flat_hash_map<Key, uint32_t>>();
    for (uint32_t i = 0; i < spans_.size(); ++i)
      index_->emplace(KeyOf(spans_[i]), i);
  } else if (index_ != nullptr) {
    index_->emplace(KeyOf(spans_.back()), spans_.size() - 1);
  }
  return spans_.size() - 1;
}

uint32_t OpenTrace::FindOrInsert(uint64_t id) {
  const uint32_t known = Find({id, 0});
  return known != kNone ? known : Insert({.id = id});
}

void OpenTrace::Rename(Span& span, std::string_view name) {
  name_bytes_ += name.size() - span.name.size();
  span.name = name;
}

uint32_t OpenTrace::SpanFor(const EventContext& context) {
  uint32_t named = kNone;
  if (context.span_id != 0) {
    named = FindOrInsert(context.span_id);
    Span& span = spans_[named];
    if (span.is_unknown()) Rename(span, context.name);
    if (span.has_ended || span.name == context.name) return named;
  }
  const uint32_t known = Find({context.span_id, NameKey(context.name)});
  if (known != kNone) return known;
  return Insert({.id = context.span_id,
                 .name = std::string(context.name),
                 .parent = named,
                 .is_alias = named != kNone});
}

void OpenTrace::Add(const EventContext& context, const SpanTimes& times,
                    const RoutedEvent* held) {
  const uint32_t index = SpanFor(context);
  Span& span = spans_[index];
  span.self += times;
  Extend(span, context.begin, context.end);
  if (held != nullptr) events_.push_back({index, *held});
}

void OpenTrace::End(const EndedSpan& ended) {
  if (ended.span_id == 0) return;
  const uint32_t parent =
      ended.parent_id == 0 ? kNone : FindOrInsert(ended.parent_id);
  Span& span = spans_[FindOrInsert(ended.span_id)];
  if (!std::exchange(span.has_ended, true)) --unended_;
  if (!ended.name.empty()) Rename(span, ended.name);
  span.begin = ended.begin;
  span.end = ended.end;
  span.parent = parent;
}

size_t OpenTrace::bytes() const {
  return spans_.capacity() * sizeof(Span) + name_bytes_ +
         events_.capacity() * sizeof(HeldEvent) +
         (index_ == nullptr ? 0 : index_->capacity() * 2 * sizeof(Key));
}

// A cycle of parents is cut.
std::vector<uint32_t> OpenTrace::ParentsFirst() {
  enum class Mark : uint8_t { kNew, kOnPath, kPlaced };
  std::vector<Mark> marks(spans_.size(), Mark::kNew);
  std::vector<uint32_t> order;
  order.reserve(spans_.size());
  for (uint32_t start = 0; start < spans_.size(); ++start) {
    const auto placed = std::ssize(order);
    uint32_t at = start;
    for (; at != kNone && marks[at] == Mark::kNew; at = spans_[at].parent) {
      marks[at] = Mark::kOnPath;
      order.push_back(at);
    }
    if (at != kNone && marks[at] == Mark::kOnPath)
      spans_[order.back()].parent = kNone;
    std::reverse(order.begin() + placed, order.end());
    for (const uint32_t index : order | std::views::drop(placed))
      marks[index] = Mark::kPlaced;
  }
  return order;
}

bool OpenTrace::needs_compacting() const {
  return spans_.size() + events_.size() >=
         std::max<size_t>(kCompactFrom, size_t{2} * compacted_size_);
}

void OpenTrace::Compact(absl::FunctionRef<uint32_t(const Span&)> kind) {
  const std::vector<uint32_t> order = ParentsFirst();
  const std::vector<Span> old = std::exchange(spans_, {});
  std::vector<Span> merged;
  std::vector<uint32_t> moved(old.size());
  absl::flat_hash_map<std::tuple<uint32_t, std::string_view, uint32_t>,
                      uint32_t>
      siblings;
  for (const uint32_t index : order) {
    Span span = old[index];
    if (span.parent != kNone) span.parent = moved[span.parent];
    uint32_t& target = moved[index] = merged.size();
    const bool is_recent = index + kRecentSpans >= old.size();
    if (span.is_alias && merged[span.parent].has_ended) {
      target = span.parent;
    } else if (!is_recent && span.has_ended && span.parent != kNone &&
               kind(span) != kNone) {
      target =
          siblings
              .try_emplace({span.parent, old[index].name, kind(span)}, target)
              .first->second;
    }
    if (target == merged.size()) {
      merged.push_back(std::move(span));
      continue;
    }
    Span& sum = merged[target];
    sum.self += span.self;
    if (!span.is_alias && span.nanos() > sum.nanos())
      std::tie(sum.id, sum.begin, sum.end) = {span.id, span.begin, span.end};
  }
  index_.reset();
  name_bytes_ = unended_ = 0;
  for (Span& span : merged) Insert(std::move(span));
  for (HeldEvent& held : events_) held.span = moved[held.span];
  MergeEvents();
  compacted_size_ = spans_.size() + events_.size();
}

void OpenTrace::MergeEvents() {
  const auto key = [](const HeldEvent& held) {
    return std::pair(held.span, held.event.key());
  };
  std::ranges::sort(events_, {}, key);
  std::vector<HeldEvent> merged;
  for (const HeldEvent& held : events_) {
    if (!merged.empty() && key(merged.back()) == key(held)) {
      RoutedEvent& sum = merged.back().event;
      sum.weight += held.event.weight;
      sum.time = {std::min(sum.time.begin, held.event.time.begin),
                  std::max(sum.time.end, held.event.time.end)};
    } else {
      merged.push_back(held);
    }
  }
  events_ = std::move(merged);
}

// A tracer may skip a span's jfrw.Span, or the recorder may lose it.
bool OpenTrace::AdoptOrphans() {
  constexpr size_t kMaxRoots = 64;
  // A sample's time is when it was due, which can precede its span.
  constexpr int64_t kSlackNanos = 20'000'000;
  std::vector<uint32_t> roots;
  for (uint32_t i = 0; i < spans_.size() && roots.size() < kMaxRoots; ++i) {
    if (spans_[i].has_ended && spans_[i].parent == kNone) roots.push_back(i);
  }
  std::ranges::stable_sort(roots, {},
                           [&](uint32_t i) { return spans_[i].nanos(); });
  bool adopted = false;
  for (Span& span : spans_) {
    if (span.has_ended || span.parent != kNone) continue;
    const auto root = std::ranges::find_if(roots, [&](uint32_t i) {
      return span.begin >= spans_[i].begin - kSlackNanos &&
             span.end - kSlackNanos <= spans_[i].end;
    });
    if (root == roots.end()) continue;
    span.parent = *root;
    adopted = true;
  }
  return adopted;
}

std::vector<uint32_t> OpenTrace::Close(bool adopts) {
  std::vector<uint32_t> order = ParentsFirst();
  if (is_complete()) return order;
  for (const uint32_t index : order | std::views::reverse) {
    const Span& span = spans_[index];
    if (span.parent != kNone) Extend(spans_[span.parent], span.begin, span.end);
  }
  for (Span& span : spans_) {
    if (span.is_alias)
      Extend(span, spans_[span.parent].begin, spans_[span.parent].end);
  }
  return adopts && AdoptOrphans() ? ParentsFirst() : order;
}

}  // namespace jfrw::profile
