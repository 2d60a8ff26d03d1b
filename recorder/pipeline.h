#ifndef JFRW_RECORDER_PIPELINE_H_
#define JFRW_RECORDER_PIPELINE_H_

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "base/owning_process.h"
#include "recorder/attached_samplers.h"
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
  static absl::StatusOr<std::shared_ptr<Pipeline>> Start(
      const RecorderOptions& options, const std::shared_ptr<FileSystem>& files,
      ConstantId first_id);
  ~Pipeline();

  absl::Status Flush();
  absl::Status Dump(const FileOutput& file, std::chrono::nanoseconds last);
  absl::Status Stop();
  absl::Status RetireFrames(std::span<const uint64_t> ids);
  // Stops, unless that is done, and logs any error.
  void StopAndLog();

  // Refuses `call`, a literal, from one of this recorder's callbacks.
  absl::Status RefuseInCallback(const char* call);

  const OwningProcess& process() const { return process_; }
  // With a `log` that is set and never throws.
  const RecorderOptions& options() const { return options_; }
  MemoryBudget& budget() { return budget_; }
  Catalog& catalog() { return catalog_; }
  Handles& handles() { return handles_; }
  Lanes& lanes() { return lanes_; }
  FlushHooks& hooks() { return *hooks_; }
  PeriodicHooks& periodic() { return *periodic_; }
  DumpChunks& dump_chunks() { return writer_.dump_chunks(); }
  AttachedSamplers& samplers() { return samplers_; }
  Mistakes& mistakes() { return mistakes_; }
  OutputQueue& output() { return *output_; }

 private:
  Pipeline(const RecorderOptions& options, const Plan& plan,
           const SinkTraits& traits, std::unique_ptr<Sink> sink,
           std::shared_ptr<FileSystem> files, Lanes::Memory lanes,
           Mapping retained_stacks, ConstantId first_id,
           CallbackScope::Owner owner, bool has_callers_log);

  void CallHooks(FlushReason reason);
  absl::Status FollowEarlierRecording();
  absl::Status AwaitFlush(bool ends_chunk = false);

  const OwningProcess process_;
  const CallbackScope::Owner owner_;
  const RecorderOptions options_;
  Mistakes mistakes_;
  AttachedSamplers samplers_;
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
  ValueEncoder values_;
  const std::shared_ptr<PeriodicHooks> periodic_ =
      std::make_shared<PeriodicHooks>();
  OwnEvents own_events_;
  ChunkWriter chunks_;
  EarlyNames early_names_;
  const std::shared_ptr<FlushHooks> hooks_ = std::make_shared<FlushHooks>();
  WriterThread writer_;

  std::mutex stop_mutex_;  // Guards what follows.
  bool writer_started_ = false;
  std::optional<absl::Status> stop_result_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_PIPELINE_H_
