#ifndef JFRW_TOOLS_CLI_CUT_SPAN_CHOICE_H_
#define JFRW_TOOLS_CLI_CUT_SPAN_CHOICE_H_

#include <cstdint>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "jfr_format/types.h"
#include "profile/filter.h"
#include "profile/rewrite/rewriter.h"
#include "profile/spans.h"

namespace jfrw::cli {

// The events that a filter keeps: those in its spans, those spans' jfrw.Span
// events, and those that describe the recording. A block may be freed in any
// span, so if it keeps a profiler.Malloc it keeps every profiler.Free.
class SpanChoice {
 public:
  // Finds the spans, and holds their ids. Fails as CheckFilter() does.
  absl::Status Read(const rewrite::Input& input, const profile::Filter& all);

  // For rewrite::Options::keep_events. The result refers to this object.
  rewrite::Options::EventTest TestFor(const format::Type& type) const;

 private:
  // A trace, a span, and the key of the name that its events must have. That
  // is 0, for any name, if the span has a jfrw.Span.
  absl::flat_hash_set<std::tuple<profile::TraceId, uint64_t, uint64_t>> spans_;
  bool keeps_blocks_ = false;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_CUT_SPAN_CHOICE_H_
