#ifndef JFRW_RECORDER_SINKS_ISOLATED_SINK_H_
#define JFRW_RECORDER_SINKS_ISOLATED_SINK_H_

#include <memory>
#include <string>
#include <utility>

#include "base/descriptor_thread.h"
#include "recorder/sinks/sink.h"

namespace jfrw::internal {

// Runs a sink on a DescriptorThread, out of reach of the host's close().
class IsolatedSink : public Sink {
 public:
  IsolatedSink(std::unique_ptr<DescriptorThread> thread,
               std::unique_ptr<Sink> sink)
      : thread_(std::move(thread)), sink_(std::move(sink)) {}
  ~IsolatedSink() override {
    thread_->Run([&] { sink_.reset(); });
  }

  absl::Status Open(format::Segment& first) override {
    return thread_->Run([&] { return sink_->Open(first); });
  }
  absl::Status Append(format::Segment& segment) override {
    return thread_->Run([&] { return sink_->Append(segment); });
  }
  absl::Status Finish(bool sync) override {
    return thread_->Run([&] { return sink_->Finish(sync); });
  }
  std::optional<Interruption> Inspect() override {
    return thread_->Run([&] { return sink_->Inspect(); });
  }
  absl::Status Restart(format::Segment& first) override {
    return thread_->Run([&] { return sink_->Restart(first); });
  }
  bool Maintain() override {
    return thread_->Run([&] { return sink_->Maintain(); });
  }
  std::optional<format::ChunkTime> EarlierChunk() override {
    return sink_->EarlierChunk();
  }
  absl::Status Copy(std::chrono::nanoseconds last,
                    ByteConsumer consume) override {
    return thread_->Run([&] { return sink_->Copy(last, consume); });
  }
  bool Owns(const std::string& path) const override {
    return sink_->Owns(path);
  }

 private:
  const std::unique_ptr<DescriptorThread> thread_;
  std::unique_ptr<Sink> sink_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_ISOLATED_SINK_H_
