#include "recorder/pipeline.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "base/status.h"
#include "base/thread.h"
#include "recorder/sinks/dump.h"
#include "recorder/sinks/make_sink.h"

namespace jfrw::internal {
namespace {

RecorderOptions WithSafeLog(RecorderOptions options) {
  options.log = [log = std::move(options.log)](LogLevel level,
                                               std::string_view message) {
    NoThrow([&] {
      if (log) {
        log(level, message);
      } else if (level != LogLevel::kInfo) {
        std::fprintf(stderr, "jfrw: %.*s\n", static_cast<int>(message.size()),
                     message.data());
      }
      return absl::OkStatus();
    }).IgnoreError();
  };
  return options;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Pipeline>> Pipeline::Start(
    const RecorderOptions& options, const std::shared_ptr<FileSystem>& files,
    ConstantId first_id) {
  JFRW_RETURN_IF_ERROR(CheckOptions(options));
  JFRW_ASSIGN_OR_RETURN(auto sink, MakeSink(options, files));
  const SinkTraits traits = sink->traits();
  const Plan plan(options, traits);
  JFRW_ASSIGN_OR_RETURN(auto leased, Mapping::Anonymous(plan.leased_blocks));
  JFRW_ASSIGN_OR_RETURN(auto shared, Mapping::Anonymous(plan.shared_blocks));
  std::unique_ptr<Pipeline> pipeline(
      new Pipeline(options, plan, traits, std::move(sink), files,
                   std::move(leased), std::move(shared), first_id));
  JFRW_RETURN_IF_ERROR(pipeline->own_events_.Declare(
      options, traits, pipeline->timeline_.start_epoch_nanos()));
  JFRW_RETURN_IF_ERROR(pipeline->output_->Open(pipeline->chunks_.Opening()));
  JFRW_RETURN_IF_ERROR(pipeline->writer_.Start());
  pipeline->writer_started_ = true;
  return pipeline;
}

Pipeline::Pipeline(const RecorderOptions& options, const Plan& plan,
                   const SinkTraits& traits, std::unique_ptr<Sink> sink,
                   std::shared_ptr<FileSystem> files, Mapping leased_blocks,
                   Mapping shared_blocks, ConstantId first_id)
    : options_(WithSafeLog(options)),
      files_(std::move(files)),
      can_dump_(traits.can_copy),
      zstd_effort_(ZstdEffort::Within(plan.zstd)),
      budget_(plan.budget),
      lanes_(std::move(leased_blocks), std::move(shared_blocks)),
      catalog_(options_.clock, lanes_, budget_, options.max_stack_depth),
      handles_(lanes_.serial(), budget_),
      output_(std::make_shared<OutputQueue>(
          std::move(sink),
          OutputQueue::Options{
              plan.output_queue,
              std::min<std::chrono::nanoseconds>(options.flush_period,
                                                 std::chrono::seconds(1)),
              options.output_timeout, options_.log})),
      timeline_(options_.clock),
      constants_(options_.resolver.get(), handles_, budget_, first_id),
      own_events_(catalog_, lanes_),
      chunks_(catalog_, constants_, own_events_, timeline_,
              {plan.segment, plan.chunk},
              [this](format::Segment segment, uint64_t events) {
                output_->Push(std::move(segment), events);
              }),
      writer_(lanes_, chunks_, *output_, options_.resolver.get(), budget_,
              {options.flush_period, plan.chunk_time, traits.delivery}) {}

Pipeline::~Pipeline() {
  if (stop_result_) return;
  const absl::Status status = NoThrow([this] { return Stop(); });
  // A failed Start() returns its error itself.
  if (!status.ok() && writer_started_) {
    options_.log(LogLevel::kError, Explain(status));
  }
}

absl::Status Pipeline::Flush() {
  return output_->AwaitMark(writer_.RequestFlush());
}

absl::Status Pipeline::Dump(const FileOutput& file) {
  const std::string& path = file.path;
  if (!can_dump_) return NothingToCopy();
  JFRW_RETURN_IF_ERROR(CheckPath("the dump", path));
  JFRW_RETURN_IF_ERROR(Flush());
  absl::Status status;
  const auto dump = [&] {
    status = NoThrow([&] {
      return output_->WithSink([&](Sink& sink) {
        return DumpSink(sink, path, zstd_effort_,
                        file.fd < 0 ? *files_ : *GivenFile(file.fd));
      });
    });
  };
  // On the caller's thread, a limit on file size would raise SIGXFSZ.
  JFRW_ASSIGN_OR_RETURN(std::thread thread, StartThread("jfrw-dump", dump));
  thread.join();
  return status;
}

absl::Status Pipeline::Stop() {
  const std::lock_guard lock(stop_mutex_);
  if (!stop_result_) {
    catalog_.Close();
    output_->BeginClose();
    stop_result_ = writer_started_ ? writer_.Stop() : absl::OkStatus();
    stop_result_->Update(output_->Close());
  }
  return *stop_result_;
}

}  // namespace jfrw::internal
