#ifndef JFRW_TOOLS_CLI_PUSH_SAMPLES_H_
#define JFRW_TOOLS_CLI_PUSH_SAMPLES_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "profile/filter.h"
#include "profile/profile.h"
#include "profile/span_tracker.h"
#include "tools/cli/export/sample_store.h"

namespace jfrw::cli {

// A recording's samples in the order in which they are sent. The same input
// gives the same order, so a count says how many have been sent.
class Samples {
 public:
  using Sample = SampleStore::Sample;

  // What a protocol can tell apart, and so needs.
  struct Layout {
    bool threads = true;
    bool class_is_frame = true;
    // A sample of more events is divided, except in the wall-clock view.
    uint64_t max_events = UINT64_MAX;
  };

  // One view's samples in some seconds. A server gives them all one time.
  struct Batch {
    const profile::Profile::View* view;
    profile::Period time;
    SampleStore* store;  // For the names of spans.
    std::vector<Sample> samples;
  };

  // `input` is as for ReadProfile().
  static absl::StatusOr<Samples> OfInput(const std::string& input,
                                         Layout layout);
  // Without the view of unfreed memory: a later slice may free a block.
  static absl::StatusOr<Samples> OfSlice(std::string chunk, Layout layout);

  // Moving keeps the batches' pointers valid, and copying would not.
  Samples(Samples&&) = default;
  Samples& operator=(Samples&&) = default;

  const profile::Profile& profile() const { return profile_; }
  const std::vector<Batch>& batches() const { return batches_; }

 private:
  struct Window {
    explicit Window(bool threads)
        : store({.threads = threads, .max_in_memory = SIZE_MAX}) {}

    SampleStore store;
    profile::EventSink add = store.Sink();
    profile::Period time{INT64_MAX, INT64_MIN};
  };

  explicit Samples(Layout layout) : layout_(layout) {}

  profile::EventSink Sink(int64_t window_nanos);
  absl::Status MakeBatches();

  Layout layout_;
  std::map<int64_t, Window> windows_;
  profile::Profile profile_;
  std::vector<Batch> batches_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PUSH_SAMPLES_H_
