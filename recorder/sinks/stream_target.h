#ifndef JFRW_RECORDER_SINKS_STREAM_TARGET_H_
#define JFRW_RECORDER_SINKS_STREAM_TARGET_H_

#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include "base/held_descriptor.h"
#include "recorder/sinks/chunk_target.h"

namespace jfrw::internal {

// Writes chunks to a descriptor, on a thread that blocks SIGPIPE.
class StreamTarget : public ChunkTarget {
 public:
  // Duplicates `fd`, which `name` describes. If it is negative, `name` is the
  // path of a FIFO or device to open.
  StreamTarget(std::string name, int fd)
      : name_(std::move(name)), given_fd_(fd) {}

  absl::Status Open(std::string_view placeholder) override;
  absl::Status Write(std::string_view chunk) override;

 private:
  absl::Status Error(int error) const;

  const std::string name_;
  const int given_fd_;
  std::optional<HeldDescriptor> fd_;
  size_t written_ = 0;  // Of the current chunk.
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_STREAM_TARGET_H_
