#ifndef JFRW_SESSION_JFR_SYNC_H_
#define JFRW_SESSION_JFR_SYNC_H_

#include <chrono>
#include <string>

#include "absl/status/status.h"
#include "recorder/recorder.h"

namespace jfrw::session {

// The JDK's recording that runs beside a session, for the option jfrsync. The
// agent implements it. Destroying it ends that recording. Calls do not overlap.
class JfrSync {
 public:
  virtual ~JfrSync() = default;

  // Writes what both have recorded so far to `target`, as Recorder::Dump()
  // would.
  virtual absl::Status Dump(Recorder& recorder, const FileOutput& target,
                            std::chrono::nanoseconds last) = 0;

  // Stops both, and replaces the recorder's file with one that has the events
  // of both. After a kill or a failure it is one or the other. `path` is empty
  // for the open file that the session was started with.
  virtual absl::Status Stop(Recorder& recorder, const std::string& path) = 0;

  // Its part of `status`.
  virtual std::string Describe() const = 0;
};

}  // namespace jfrw::session

#endif  // JFRW_SESSION_JFR_SYNC_H_
