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
#include "profile/spans.h"

namespace jfrw::profile {

// These kinds select spans: one span must meet them all. An event passes if it
// is in such a span or in a descendant of one.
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

  bool empty() const { return spans.empty() && traces.empty() && !min_nanos; }
  std::string AsFlags() const;

  std::vector<Span> spans;
  std::vector<Trace> traces;
  std::optional<uint64_t> min_nanos;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_FILTER_H_
