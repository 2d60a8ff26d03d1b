#ifndef JFRW_RECORDER_WRITER_RETIREMENTS_H_
#define JFRW_RECORDER_WRITER_RETIREMENTS_H_

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace jfrw::internal {

// Carries requests to retire frames to the writer, and its answers back.
class Retirements {
 public:
  // Calls `wake_writer`, and waits until `ids` are retired or the writer has
  // ended. Any thread but the writer.
  absl::Status Request(std::span<const uint64_t> ids,
                       absl::FunctionRef<void()> wake_writer,
                       std::chrono::nanoseconds timeout);

  // The rest is for the writer. Between these two it names the frames of every
  // event that was committed before the first.
  void Take();
  void Answer(absl::FunctionRef<void(std::span<const uint64_t>)> retire);

  void Close();

 private:
  std::vector<uint64_t> taken_ids_;
  uint64_t taken_ = 0;

  std::mutex
      mutex_;  // Guards what follows. Only the writer changes `answered_`.
  std::condition_variable changed_;
  std::vector<uint64_t> requested_ids_;
  uint64_t requested_ = 0;
  uint64_t answered_ = 0;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_WRITER_RETIREMENTS_H_
