#ifndef JFRW_RECORDER_PIPELINE_H_
#define JFRW_RECORDER_PIPELINE_H_

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "base/home_process.h"
#include "recorder/catalog.h"
#include "recorder/handle_store.h"
#include "recorder/options.h"
#include "recorder/plan.h"
#include "recorder/sinks/file.h"
#include "recorder/sinks/output_queue.h"
#include "recorder/sinks/zstd_codec.h"
#include "recorder/writer/writer_thread.h"

namespace jfrw::internal {

// Owns the parts of one recorder, and starts and stops them in order.
class Pipeline {
 public:
  static absl::StatusOr<std::unique_ptr<Pipeline>> Start(
      const RecorderOptions& options, const std::shared_ptr<FileSystem>& files,
      ConstantId first_id);
  ~Pipeline();

  absl::Status Flush();
  absl::Status Dump(const FileOutput& file);
  absl::Status Stop();

  const HomeProcess& home() const { return home_; }
  // With a `log` that is set and never throws.
  const RecorderOptions& options() const { return options_; }
  MemoryBudget& budget() { return budget_; }
  Catalog& catalog() { return catalog_; }
  Handles& handles() { return handles_; }
  OutputQueue& output() { return *output_; }

 private:
  Pipeline(const RecorderOptions& options, const Plan& plan,
           const SinkTraits& traits, std::unique_ptr<Sink> sink,
           std::shared_ptr<FileSystem> files, Mapping leased_blocks,
           Mapping shared_blocks, ConstantId first_id);

  absl::Status FollowEarlierRecording();

  const HomeProcess home_;
  const RecorderOptions options_;
  const std::shared_ptr<FileSystem> files_;
  const SinkTraits traits_;
  const ZstdEffort zstd_effort_;
  MemoryBudget budget_;
  Lanes lanes_;
  Catalog catalog_;
  Handles handles_;
  const std::shared_ptr<OutputQueue> output_;
  Timeline timeline_;
  Constants constants_;
  OwnEvents own_events_;
  ChunkWriter chunks_;
  WriterThread writer_;

  std::mutex stop_mutex_;  // Guards what follows.
  bool writer_started_ = false;
  std::optional<absl::Status> stop_result_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_PIPELINE_H_
