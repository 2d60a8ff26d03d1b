#ifndef JFRW_TESTS_RECORDER_TEST_RECORDER_H_
#define JFRW_TESTS_RECORDER_TEST_RECORDER_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "recorder/recorder.h"
#include "tests/support/files.h"

namespace jfrw::test {

// These throw the error, if there is one.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// Polls `done`. The limit is long enough for any load on the machine.
inline bool Eventually(const std::function<bool()>& done) {
  for (int i = 0; i < 60'000 && !done(); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return done();
}

// A recorder that writes to a folder of its own.
class TestRecorder {
 public:
  explicit TestRecorder(RecorderOptions options = {}) {
    options.output = FileOutput{path()};
    options.output_timeout = std::chrono::minutes(1);
    recorder_ = Must(Recorder::Start(options));
  }

  Recorder* operator->() const { return recorder_.get(); }
  Recorder& operator*() const { return *recorder_; }
  std::string path() const { return dir_.Path("test.jfr"); }

  // Returns the path of the finished file.
  std::string Finish() {
    Must(recorder_->Stop());
    return path();
  }

  // Returns the path of a copy of the file as it is now. The recorder must have
  // nothing left to write.
  std::string Snapshot() {
    std::string copy = dir_.Path(std::to_string(++snapshots_) + ".jfr");
    WriteFile(copy, ReadFile(path()));
    return copy;
  }

  Event<ThreadState> DeclareSamples() {
    return Must(recorder_->DeclareStandard<ThreadState>("jdk.ExecutionSample"));
  }

  // Ends the open chunk, by committing more than a chunk of kMinChunkSize
  // holds.
  void Rotate() {
    Must(recorder_->Declare<std::string_view>({"test.Ballast"}, {"text"}))
        .Commit(std::string(kMinChunkSize, 'x'));
    Must(recorder_->Flush());
  }

 private:
  TempDir dir_;
  std::unique_ptr<Recorder> recorder_;
  int snapshots_ = 0;
};

// Shows frame {N, L} as method "fN" of class "test.CN", at line L.
class NumberResolver : public FrameResolver {
 public:
  FrameInfo Resolve(Frame frame) override {
    class_name_ = "test/C" + std::to_string(frame.id);
    method_ = "f" + std::to_string(frame.id);
    return {class_name_, method_, "()V", static_cast<int32_t>(frame.detail)};
  }

 private:
  std::string class_name_;
  std::string method_;
};

inline RecorderOptions WithNumberResolver(RecorderOptions options = {}) {
  options.resolver = std::make_shared<NumberResolver>();
  return options;
}

// The size of each chunk in a file, from their headers.
inline std::vector<size_t> ChunkSizes(const std::string& path) {
  const std::string bytes = ReadFile(path);
  std::vector<size_t> sizes;
  for (size_t at = 0; at < bytes.size(); at += sizes.back()) {
    size_t size = 0;
    for (const char c : bytes.substr(at + 8, 8)) size = size << 8 | (c & 0xFF);
    if (size == 0 || size > bytes.size() - at) {
      throw std::runtime_error("a chunk of " + path + " has a wrong size");
    }
    sizes.push_back(size);
  }
  return sizes;
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_RECORDER_TEST_RECORDER_H_
