#ifndef JFRW_TOOLS_CLI_CUT_STACK_CHOICE_H_
#define JFRW_TOOLS_CLI_CUT_STACK_CHOICE_H_

#include <string>

#include "absl/status/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/event_filter.h"
#include "profile/filter.h"
#include "profile/interner.h"
#include "profile/profile.h"
#include "profile/rewrite/rewriter.h"

namespace jfrw::cli {

// The events that --thread, -I and -X keep. A type without a thread, or without
// a stack, is not judged by that. Nor are the events that describe the
// recording, GC pauses, the ends of spans and the releases of blocks.
class StackChoice {
 public:
  explicit StackChoice(const profile::Filter& filter)
      : filter_(filter), judge_(names_, filter, {}) {}

  // Reads up to the first event in `range` that meets every kind. Fails as
  // CheckFilter() does.
  absl::Status Check(const rewrite::Input& input, rewrite::TimeRange range);

  // These are for rewrite::Options. The test refers to this object.
  void StartChunk(const format::Chunk& chunk) { interner_.StartChunk(chunk); }
  rewrite::Options::EventTest TestFor(const format::Type& type);

  // After the rewrite.
  void WarnOfUnmatched() const;

 private:
  const profile::Filter& filter_;
  profile::Profile names_;
  profile::Interner interner_{names_};
  profile::EventFilter judge_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_CUT_STACK_CHOICE_H_
