#ifndef JFRW_TESTS_RECORDER_FAULTS_STEPPER_H_
#define JFRW_TESTS_RECORDER_FAULTS_STEPPER_H_

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "recorder/recorder_access.h"
#include "tests/recorder/faults/hooked_files.h"
#include "tests/recorder/test_recorder.h"

namespace jfrw::test {

// Small chunks, and no write but those that a test asks for.
inline RecorderOptions OptionsFor(Output output) {
  using namespace std::chrono_literals;
  return WithNumberResolver({.output = std::move(output),
                             .flush_period = 1h,
                             .chunk_size = 2 * kMinChunkSize,
                             .output_timeout = 1min,
                             .memory_limit = kMinMemoryLimit});
}

// Commits numbered steps, from `first` on. See sequence.h.
class Stepper {
 public:
  Stepper(RecorderOptions options, HookedFiles::Hooks hooks)
      : Stepper(std::move(options), 0,
                std::make_shared<HookedFiles>(std::move(hooks))) {}

  explicit Stepper(RecorderOptions options, int64_t first = 0,
                   const std::shared_ptr<internal::FileSystem>& files =
                       internal::RealFileSystem())
      : attempted_(first) {
    options.log = [this](LogLevel, std::string_view line) {
      const std::lock_guard lock(mutex_);
      log_.emplace_back(line);
    };
    recorder_ = Must(internal::RecorderAccess::Start(options, files));
    step_ = Must(recorder_->Declare<int64_t, std::string_view>(
        {.name = "test.Step", .stack = true}, {"n"}, {"text"}));
  }

  Recorder* operator->() const { return recorder_.get(); }
  int64_t attempted() const { return attempted_; }
  std::vector<std::string> log() {
    const std::lock_guard lock(mutex_);
    return log_;
  }

  bool Commit(size_t text_size = 0) {
    const Frame stack[] = {{static_cast<uint64_t>(attempted_)}};
    return step_.CommitWith({.stack = stack}, attempted_++,
                            std::string(text_size, 'x'));
  }

  // Commits `count` steps, each in a flush of its own.
  void Advance(int count, size_t text_size = 0) {
    for (int i = 0; i < count; ++i) {
      Commit(text_size);
      Must(recorder_->Flush());
    }
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> log_;
  std::unique_ptr<Recorder> recorder_;
  Event<int64_t, std::string_view> step_;
  int64_t attempted_;
};

}  // namespace jfrw::test

#endif  // JFRW_TESTS_RECORDER_FAULTS_STEPPER_H_
