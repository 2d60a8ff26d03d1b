#ifndef JFRW_RECORDER_SINKS_CALLBACK_TARGET_H_
#define JFRW_RECORDER_SINKS_CALLBACK_TARGET_H_

#include <utility>

#include "recorder/options.h"
#include "recorder/sinks/chunk_target.h"

namespace jfrw::internal {

class CallbackTarget : public ChunkTarget {
 public:
  explicit CallbackTarget(CallbackOutput output) : output_(std::move(output)) {}

  absl::Status Open(std::string_view /*placeholder*/) override {
    return absl::OkStatus();
  }
  absl::Status Write(std::string_view chunk) override {
    return output_.write(chunk);
  }

 private:
  const CallbackOutput output_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_CALLBACK_TARGET_H_
