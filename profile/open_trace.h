#ifndef JFRW_PROFILE_OPEN_TRACE_H_
#define JFRW_PROFILE_OPEN_TRACE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "profile/aggregator.h"
#include "profile/event.h"
#include "profile/spans.h"

namespace jfrw::profile {

// What has been read so far of one trace: a tree of spans, and events in them.
// Events and jfrw.Span events may come in any order.
class OpenTrace {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Span {
    uint64_t nanos() const { return end > begin ? end - begin : 0; }
    // Whether all that is known of it is that it is a parent.
    bool is_unknown() const { return !has_ended && self.events == 0; }

    uint64_t id = 0;
    std::string name;
    // From its jfrw.Span, or else the extent of its events. Never negative.
    int64_t begin = INT64_MAX;
    int64_t end = 0;
    SpanTimes self;
    uint32_t parent = kNone;  // An index of spans().
    bool has_ended = false;   // Its jfrw.Span has been read.
    // It holds those events of `parent` that give that span another name.
    bool is_alias = false;
  };

  struct HeldEvent {
    uint32_t span;
    RoutedEvent event;
  };

  // Keeps a copy of `held`, unless that is null.
  void Add(const EventContext& context, const SpanTimes& times,
           const RoutedEvent* held);
  void End(const EndedSpan& ended);

  // Whether every span that is known has ended.
  bool is_complete() const { return unended_ == 0; }
  size_t bytes() const;

  // Whether it is large, and has doubled since the last Compact().
  bool needs_compacting() const;
  // Merges equal events. Of the older spans that have ended,
  // merges siblings that have one name and one result of `kind`, unless
  // that is kNone. The slowest of them stands for all.
  void Compact(absl::FunctionRef<uint32_t(const Span&)> kind);

  // Completes the tree, after the last Add() and End(). A span that has not
  // ended takes in the extent of its descendants and, if `adopts`, goes under
  // the root during which it ran. Returns the indexes of spans(), each after
  // its parent's.
  std::vector<uint32_t> Close(bool adopts);

  const std::vector<Span>& spans() const { return spans_; }
  const std::vector<HeldEvent>& events() const { return events_; }

 private:
  // A span's id and, for an alias or an id of 0, a hash of its name.
  using Key = std::pair<uint64_t, uint64_t>;

  static Key KeyOf(const Span& span);
  uint32_t Find(Key key) const;
  uint32_t Insert(Span span);
  uint32_t FindOrInsert(uint64_t id);
  uint32_t SpanFor(const EventContext& context);
  void Rename(Span& span, std::string_view name);
  std::vector<uint32_t> ParentsFirst();
  bool AdoptOrphans();
  void MergeEvents();

  std::vector<Span> spans_;
  std::vector<HeldEvent> events_;
  // Null while there are few spans, as in most traces.
  std::unique_ptr<absl::flat_hash_map<Key, uint32_t>> index_;
  uint32_t name_bytes_ = 0;
  uint32_t unended_ = 0;
  uint32_t compacted_size_ = 0;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_OPEN_TRACE_H_
