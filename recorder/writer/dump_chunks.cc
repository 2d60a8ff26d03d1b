#include "recorder/writer/dump_chunks.h"

#include <utility>

namespace jfrw::internal {

Subscription DumpChunks::Add(std::function<void()> callback) {
  return callbacks_->Add(
      [callback = std::move(callback)](FlushReason) { callback(); });
}

std::future<std::string> DumpChunks::Request() {
  std::promise<std::string> request;
  std::future<std::string> chunk = request.get_future();
  if (callbacks_->empty()) {
    request.set_value("");
  } else {
    const std::lock_guard lock(mutex_);
    requests_.push_back(std::move(request));
  }
  return chunk;
}

void DumpChunks::Answer(absl::FunctionRef<std::string(Commit)> encode) {
  std::unique_lock lock(mutex_);
  if (requests_.empty()) return;
  auto requests = std::exchange(requests_, {});
  lock.unlock();
  const std::string chunk =
      encode([this] { callbacks_->Call(FlushReason::kDump); });
  for (auto& request : requests) request.set_value(chunk);
}

}  // namespace jfrw::internal
