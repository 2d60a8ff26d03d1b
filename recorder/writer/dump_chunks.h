#ifndef JFRW_RECORDER_WRITER_DUMP_CHUNKS_H_
#define JFRW_RECORDER_WRITER_DUMP_CHUNKS_H_

#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "recorder/flush_hooks.h"

namespace jfrw::internal {

// The callbacks of Recorder::OnDump(), and the requests for the chunks that
// hold what they commit. Thread-safe.
class DumpChunks {
 public:
  using Commit = absl::FunctionRef<void()>;

  Subscription Add(std::function<void()> callback);

  // The chunk, from the writer's next pass. It is empty, at once, if there is
  // no callback.
  std::future<std::string> Request();

  // For the writer. `encode` makes a chunk of what its argument commits.
  void Answer(absl::FunctionRef<std::string(Commit)> encode);

 private:
  const std::shared_ptr<FlushHooks> callbacks_ = std::make_shared<FlushHooks>();
  std::mutex mutex_;  // Guards `requests_`.
  std::vector<std::promise<std::string>> requests_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_WRITER_DUMP_CHUNKS_H_
