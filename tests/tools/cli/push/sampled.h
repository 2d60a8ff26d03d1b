#ifndef JFRW_TESTS_TOOLS_CLI_PUSH_SAMPLED_H_
#define JFRW_TESTS_TOOLS_CLI_PUSH_SAMPLED_H_

#include <cstdint>
#include <memory>
#include <string>

#include "recorder/recorder.h"

namespace jfrw::test {

// Records CPU samples to any output.
class Sampled {
 public:
  // Flushes by itself every few milliseconds.
  explicit Sampled(RecorderOptions options,
                   const std::string& period = "10 ms");

  // Each has a stack of its own among `stacks`, with `depth` frames.
  void Add(int samples, int stacks = 10, int depth = 3);

  Recorder* operator->() const { return recorder_.get(); }
  int64_t count() const { return count_; }

 private:
  std::unique_ptr<Recorder> recorder_;
  Event<ThreadState> sample_;
  int64_t count_ = 0;
};

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_CLI_PUSH_SAMPLED_H_
