// What a session and the tests need beyond the public interface.
#ifndef JFRW_RECORDER_RECORDER_ACCESS_H_
#define JFRW_RECORDER_RECORDER_ACCESS_H_

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "jfr_format/checkpoint.h"
#include "recorder/recorder.h"
#include "recorder/sinks/file.h"

namespace jfrw::internal {

struct RecorderAccess {
  // Recorder::Start() on another file system, or with constant ids that start
  // near their limit.
  static absl::StatusOr<std::unique_ptr<Recorder>> Start(
      const RecorderOptions& options, const std::shared_ptr<FileSystem>& files,
      format::ConstantId first_id = 1);

  // Recorder::OnFlush(), which lets the writer of an idle recording skip its
  // periodic flushes while `needs_period` returns false. That may change to
  // true only before a commit.
  static Subscription OnFlush(Recorder& recorder,
                              std::function<void(FlushReason)> hook,
                              std::function<bool()> needs_period);

  // Spares Stop() the milliseconds of a sync, for a recording of no value.
  static void SkipSync(Recorder& recorder);

  static size_t LeaseSlotOf(const Recorder& recorder);
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_RECORDER_ACCESS_H_
