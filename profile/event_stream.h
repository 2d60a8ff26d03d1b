#ifndef JFRW_PROFILE_EVENT_STREAM_H_
#define JFRW_PROFILE_EVENT_STREAM_H_

#include "absl/functional/function_ref.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/event.h"
#include "profile/interner.h"
#include "profile/profile.h"
#include "profile/sample_router.h"

namespace jfrw::profile {

// The first stage: decodes chunks into Events, in one pass, and keeps none.
// It adds their names, stacks and threads to the profile. Of the other events,
// settings go to the router, diagnostics go to the profile, and all are
// counted.
class EventStream {
 public:
  EventStream(Profile& profile, SampleRouter& router)
      : profile_(profile), router_(router), interner_(profile) {}

  // Lends each event to `consume`, in file order. Call it inside
  // format::ReadChunk(), which catches what a damaged chunk throws.
  void Read(const format::Chunk& chunk,
            absl::FunctionRef<void(const Event&)> consume);

 private:
  Profile& profile_;
  SampleRouter& router_;
  Interner interner_;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_EVENT_STREAM_H_
