// Recordings with wall-clock samples and trace contexts, at chosen times.
#ifndef JFRW_TESTS_TOOLS_CLI_READ_TRACED_H_
#define JFRW_TESTS_TOOLS_CLI_READ_TRACED_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "recorder/recorder.h"
#include "tests/recorder/test_recorder.h"

namespace jfrw::test {

// A recording of 100 s. Times are in milliseconds from its start. CPU samples
// are 10 ms apart, and wall-clock samples 50 ms.
class TracedRecorder {
 public:
  // From the root, with ';' between frames. A frame with a dot is a Java
  // method, and any other is native.
  using Stack = std::string_view;

  explicit TracedRecorder(bool with_context = true,
                          size_t chunk_size = kMinChunkSize);

  // The thread and the context of the events that follow.
  void On(std::string thread, const TraceContext& context = {});

  void Cpu(int64_t at, Stack stack);
  void Running(int64_t first, int samples, Stack stack);
  void Waiting(int64_t first, int samples, Stack stack);
  void Lock(int64_t from, int64_t to, Stack stack);
  void Park(int64_t from, int64_t to, Stack stack);
  // Writes a jfrw.Span.
  void End(const TraceContext& span, uint64_t parent, int64_t from, int64_t to);

  void Rotate() { recorder_.Rotate(); }
  // Returns the path. It throws if any event was lost.
  std::string Finish();

 private:
  class Names;

  RecorderOptions Options(bool with_context, size_t chunk_size);
  CommitOptions Commit(int64_t from, int64_t to, Stack stack);
  void Wall(ThreadState state, int64_t first, int samples, Stack stack);

  std::atomic<int64_t> ticks_{0};
  std::shared_ptr<Names> names_;
  TestRecorder recorder_;
  Event<ThreadState> cpu_;
  Event<ClassName, const Thread*, uint64_t> lock_;
  Event<ClassName, int64_t, int64_t, uint64_t> park_;
  DynamicEvent wall_;
  Event<int64_t, int64_t, int64_t, int64_t, std::string_view> span_;

  std::map<std::string, int64_t> thread_ids_;
  Thread thread_;
  TraceContext context_;
  std::vector<Frame> frames_;
  uint64_t commits_ = 0;
};

// The collapsed stacks that `jfrw flame PATH --view VIEW FLAGS` writes, in
// milliseconds, samples or bytes.
using Stacks = std::map<std::string, int64_t>;
Stacks Collapsed(const std::string& path, const std::string& view,
                 const std::vector<std::string>& flags = {});

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_CLI_READ_TRACED_H_
