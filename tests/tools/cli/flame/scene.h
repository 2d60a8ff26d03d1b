#ifndef JFRW_TESTS_TOOLS_CLI_FLAME_SCENE_H_
#define JFRW_TESTS_TOOLS_CLI_FLAME_SCENE_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "recorder/recorder.h"
#include "tests/recorder/test_recorder.h"

namespace jfrw::test {

// Writes a recording with events at chosen times, in milliseconds from its
// start. CPU samples stand for 10 ms, and wall-clock samples for 50 ms.
class Scene {
 public:
  using Stack = std::span<const Frame>;

  explicit Scene(int64_t millis);

  // From the root, as "App.main;App.run#12", where 12 is a line.
  std::vector<Frame> Frames(std::string_view stack);

  // The thread and the span of the events that follow. Threads get the ids 1,
  // 2 and so on.
  void On(std::string thread, std::string_view span = "");

  void Cpu(int64_t at, Stack stack, int samples = 1);
  void Wall(ThreadState state, int64_t first, int samples, Stack stack);
  void Lock(int64_t from, int64_t to, Stack stack, std::string_view type);
  void OffCpu(int64_t from, int64_t to, Stack stack, std::string_view reason);
  void Pause(int64_t from, int64_t to);
  void NameProcess(int64_t pid, std::string_view program);

  // Returns the path. It throws if any event was lost.
  std::string Finish();

 private:
  class Names;

  RecorderOptions Options();
  CommitOptions Commit(int64_t from, int64_t to, Stack stack);

  std::atomic<int64_t> ticks_;
  std::shared_ptr<Names> names_;
  TestRecorder recorder_;
  Event<ThreadState> cpu_;
  Event<ClassName, const Thread*, uint64_t> lock_;
  DynamicEvent wall_;
  DynamicEvent off_cpu_;
  Event<uint32_t, std::string_view> pause_;

  std::map<std::string, int64_t> thread_ids_;
  Thread thread_;
  TraceContext context_;
  size_t unflushed_frames_ = 0;
};

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_CLI_FLAME_SCENE_H_
