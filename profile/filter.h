// The filters that the commands share. An event passes if it meets any value of
// each kind that is given.
#ifndef JFRW_PROFILE_FILTER_H_
#define JFRW_PROFILE_FILTER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "profile/spans.h"
#include "profile/time_bound.h"

namespace jfrw::profile {

// From `begin` up to, but not including, `end`, in nanoseconds since 1970.
struct Period {
  int64_t begin = INT64_MIN;
  int64_t end = INT64_MAX;
};

// Of the kinds that select spans, one span must meet all. An event then passes
// if it is in such a span or in a descendant of one.
struct Filter {
  struct Span {
    bool Matches(uint64_t span_id, std::string_view span_name) const;
    std::string AsFlag() const;

    std::string name;            // Compared in any letter case.
    std::optional<uint64_t> id;  // If the name can be read as one.
  };

  struct Trace {
    bool Matches(TraceId trace) const;
    std::string AsFlag() const;

    std::string digits;  // With 16 or fewer, any high half matches.
    TraceId id;
  };

  // Each takes what a user wrote, and fails with InvalidArgument.
  absl::Status AddSpan(std::string_view name_or_id);
  absl::Status AddTrace(std::string_view id_or_traceparent);
  absl::Status AddSlowerThan(std::string_view time);
  absl::Status AddThread(std::string_view glob);
  absl::Status AddInclude(std::string_view pattern);
  absl::Status AddExclude(std::string_view pattern);

  // What `from` and `to` mean for a recording of `whole`. Fails if that is
  // nothing, or nothing of the recording.
  absl::StatusOr<Period> Resolve(Period whole) const;

  bool selects_spans() const {
    return !spans.empty() || !traces.empty() || min_nanos;
  }
  bool selects_threads_or_stacks() const {
    return !threads.empty() || !includes.empty() || !excludes.empty();
  }
  bool selects_times() const { return from || to; }
  bool empty() const {
    return !selects_spans() && !selects_threads_or_stacks() && !selects_times();
  }
  std::string AsFlags() const;

  std::vector<Span> spans;
  std::vector<Trace> traces;
  std::optional<uint64_t> min_nanos;
  std::optional<TimeBound> from;
  std::optional<TimeBound> to;
  // These are compared in any letter case.
  std::vector<std::string> threads;   // Globs.
  std::vector<std::string> includes;  // Parts of a frame's name, with stars.
  std::vector<std::string> excludes;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_FILTER_H_
