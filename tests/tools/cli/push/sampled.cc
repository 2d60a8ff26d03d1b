#include "tests/tools/cli/push/sampled.h"

#include <chrono>
#include <stdexcept>
#include <utility>
#include <vector>

#include "tests/recorder/test_recorder.h"

namespace jfrw::test {
namespace {

std::unique_ptr<Recorder> Start(RecorderOptions options) {
  options.flush_period = std::chrono::milliseconds(20);
  options.output_timeout = std::chrono::minutes(1);
  return Must(Recorder::Start(WithNumberResolver(std::move(options))));
}

}  // namespace

Sampled::Sampled(RecorderOptions options, const std::string& period)
    : recorder_(Start(std::move(options))),
      sample_(Must(
          recorder_->DeclareStandard<ThreadState>("jdk.ExecutionSample"))) {
  Must(sample_.SetSetting("period", period));
}

void Sampled::Add(int samples, int stacks, int depth) {
  std::vector<Frame> frames(depth);
  for (int i = 0; i < samples; ++i) {
    const uint64_t stack = count_++ % stacks;
    for (int level = 0; level < depth; ++level)
      frames[level] = {1 + (stack * (level + 1) + stack / 997 * level) % 997};
    sample_.CommitWith({.stack = frames}, ThreadState::kDefault);
  }
  if (recorder_->statistics().events_lost > 0)
    throw std::runtime_error("the recorder did not take every sample");
}

}  // namespace jfrw::test
