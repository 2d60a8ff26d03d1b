#include "recorder/pipeline.h"

#include <algorithm>
#include <cstdio>
#include <utility>
#include <variant>

#include "absl/hash/hash.h"
#include "base/status.h"
#include "clocks/posix_clock.h"
#include "recorder/sinks/dump.h"
#include "recorder/sinks/make_sink.h"

namespace jfrw::internal {
namespace {

RecorderOptions WithSafeCallbacks(RecorderOptions options,
                                  CallbackScope::Owner owner) {
  auto* const callback = std::get_if<CallbackOutput>(&options.output);
  if (callback != nullptr && callback->write) {
    callback->write =
        [owner, write = std::move(callback->write)](std::string_view chunk) {
          const CallbackScope scope(owner);
          return write(chunk);
        };
  }
  options.log = [owner, log = std::move(options.log)](
                    LogLevel level, std::string_view message) {
    const CallbackScope scope(owner);
    NoThrow([&] {
      if (log) {
        log(level, message);
      } else if (level != LogLevel::kInfo) {
        std::fprintf(stderr, "jfrw: %.*s\n", static_cast<int>(message.size()),
                     message.data());
      }
    });
  };
  return options;
}

// Readers that join the runs in one repository treat equal ids as one constant.
// A run cannot continue from the earlier ids, because runs may overlap and
// earlier files may have been moved away. These ids take four bytes.
ConstantId RandomFirstId() {
  constexpr ConstantId kLeast = 1U << 21;
  constexpr ConstantId kRange = 15U << 24;
  return kLeast + absl::HashOf(ReadNanos(CLOCK_REALTIME), getpid()) % kRange;
}

}  // namespace

absl::StatusOr<std::shared_ptr<Pipeline>> Pipeline::Start(
    const RecorderOptions& given, const std::shared_ptr<FileSystem>& files,
    ConstantId first_id) {
  const CallbackScope::Owner owner = CallbackScope::NewOwner();
  const RecorderOptions options = WithSafeCallbacks(given, owner);
  JFRW_RETURN_IF_ERROR(CheckOptions(options));
  JFRW_ASSIGN_OR_RETURN(SinkAndTraits made, MakeSink(options, files));
  const SinkTraits& traits = made.traits;
  if (first_id == 1 && traits.is_repository) first_id = RandomFirstId();
  const Plan plan(options, traits);
  Lanes::Memory lanes;
  JFRW_ASSIGN_OR_RETURN(lanes.leased, Mapping::Anonymous(plan.leased_blocks));
  JFRW_ASSIGN_OR_RETURN(lanes.shared, Mapping::Anonymous(plan.shared_blocks));
  JFRW_ASSIGN_OR_RETURN(lanes.signal, Mapping::Anonymous(plan.signal_blocks));
  JFRW_ASSIGN_OR_RETURN(
      auto retained_stacks,
      Mapping::Anonymous(StackStore::MappingBytes(options.memory_limit)));
  std::shared_ptr<Pipeline> pipeline(new Pipeline(
      options, plan, traits, std::move(made.sink), files, std::move(lanes),
      std::move(retained_stacks), first_id, owner, given.log != nullptr));
  JFRW_RETURN_IF_ERROR(pipeline->own_events_.Declare(
      options, traits, pipeline->timeline_.start_epoch_nanos()));
  JFRW_RETURN_IF_ERROR(pipeline->output_->Open(pipeline->chunks_.Opening()));
  JFRW_RETURN_IF_ERROR(pipeline->FollowEarlierRecording());
  JFRW_RETURN_IF_ERROR(pipeline->writer_.Start());
  pipeline->writer_started_ = true;
  return pipeline;
}

Pipeline::Pipeline(const RecorderOptions& options, const Plan& plan,
                   const SinkTraits& traits, std::unique_ptr<Sink> sink,
                   std::shared_ptr<FileSystem> files, Lanes::Memory lanes,
                   Mapping retained_stacks, ConstantId first_id,
                   CallbackScope::Owner owner, bool has_callers_log)
    : owner_(owner),
      options_(options),
      mistakes_(options_.log, has_callers_log),
      files_(std::move(files)),
      traits_(traits),
      zstd_effort_(ZstdEffort::Within(plan.zstd)),
      budget_(plan.budget),
      lanes_(std::move(lanes), options_.clock, mistakes_),
      catalog_(lanes_, budget_, options_),
      handles_(lanes_.serial(), budget_, std::move(retained_stacks)),
      output_(std::make_shared<OutputQueue>(
          std::move(sink),
          OutputQueue::Options{
              plan.output_queue,
              std::min<std::chrono::nanoseconds>(options.flush_period,
                                                 std::chrono::seconds(1)),
              options.output_timeout, traits.destination, options_.log,
              [this] { lanes_.wakeup().Notify(); }, traits.is_repository})),
      timeline_(options_.clock),
      constants_(options_.resolver.get(), handles_, budget_, first_id),
      values_(constants_, handles_, timeline_.tick_map()),
      own_events_(catalog_, lanes_),
      chunks_({catalog_, values_, own_events_, *periodic_, lanes_, timeline_},
              {plan.segment, plan.chunk, options.memory_limit / 32,
               options.memory_limit / 8},
              [this](format::Segment segment, uint64_t events) {
                output_->Push(std::move(segment), events);
              }),
      early_names_(handles_, constants_, chunks_, lanes_),
      writer_({lanes_, chunks_, early_names_, *output_, *hooks_, *periodic_,
               mistakes_, owner_, budget_, options_.resolver.get()},
              {options.flush_period, plan.chunk_time, plan.chunk_each_flush,
               traits.is_repository || traits.delivery != Delivery::kSegments,
               traits.is_repository}) {}

Pipeline::~Pipeline() { StopAndLog(); }

void Pipeline::StopAndLog() {
  if (stop_result_) return;
  const absl::Status status = NoThrow([this] { return Stop(); });
  // A failed Start() returns its error itself.
  if (!status.ok() && writer_started_) {
    options_.log(LogLevel::kError, Explain(status));
  }
}

absl::Status Pipeline::FollowEarlierRecording() {
  JFRW_RETURN_IF_ERROR(output_->WithSink([&](Sink& sink) {
    if (const auto earlier = sink.EarlierChunk()) timeline_.Follow(*earlier);
    return absl::OkStatus();
  }));
  const bool rebased = !timeline_.tick_map().is_identity;
  return own_events_.DescribeClock(options_.clock.name() +
                                   (rebased ? ", rebased" : ""));
}

absl::Status Pipeline::RefuseInCallback(const char* call) {
  if (!CallbackScope::IsOpenFor(owner_)) return absl::OkStatus();
  const Mistake mistake{
      "it was called from the recorder's resolver or another of its callbacks, "
      "and would wait for itself",
      call};
  lanes_.Refuse(mistake);
  return absl::FailedPreconditionError(mistake.Describe());
}

void Pipeline::CallHooks(FlushReason reason) {
  const CallbackScope scope(owner_);
  hooks_->Call(reason);
}

absl::Status Pipeline::RetireFrames(std::span<const uint64_t> ids) {
  JFRW_RETURN_IF_ERROR(RefuseInCallback("retiring frames"));
  return writer_.RetireFrames(ids, options_.output_timeout);
}

absl::Status Pipeline::Flush() {
  JFRW_RETURN_IF_ERROR(RefuseInCallback("a flush"));
  CallHooks(FlushReason::kFlush);
  return AwaitFlush();
}

absl::Status Pipeline::AwaitFlush(bool ends_chunk) {
  const uint64_t interruptions = output_->counts().interruptions;
  JFRW_RETURN_IF_ERROR(output_->AwaitMark(writer_.RequestFlush(ends_chunk)));
  if (output_->counts().interruptions == interruptions) return absl::OkStatus();
  return output_->AwaitMark(writer_.RequestFlush());  // Waits for the restart.
}

absl::Status Pipeline::Dump(const FileOutput& file,
                            std::chrono::nanoseconds last) {
  JFRW_RETURN_IF_ERROR(RefuseInCallback("a dump"));
  if (!traits_.can_copy) return NothingToCopy();
  JFRW_RETURN_IF_ERROR(CheckPath("the dump", file.path));
  if (last.count() < 0)
    return absl::InvalidArgumentError("the time to dump is negative");
  CallHooks(FlushReason::kDump);
  std::future<std::string> own_chunk = dump_chunks().Request();
  // A dump has the events of a chunk's end too. That of a `last` time ends now,
  // even if nothing has happened for a while.
  JFRW_RETURN_IF_ERROR(AwaitFlush(/*ends_chunk=*/periodic_->FollowChunks() ||
                                  last.count() != 0));
  // The writer answers before it flushes, unless it has ended.
  if (own_chunk.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return absl::FailedPreconditionError("the recorder has stopped");
  return output_->WithSink([&](Sink& sink) {
    return DumpSink(sink, traits_, zstd_effort_, last, own_chunk.get(), file,
                    files_, options_.output_timeout);
  });
}

absl::Status Pipeline::Stop() {
  JFRW_RETURN_IF_ERROR(RefuseInCallback("a stop"));
  const std::lock_guard lock(stop_mutex_);
  if (!stop_result_) {
    samplers_.StopAll();
    CallHooks(FlushReason::kStop);
    // Callbacks commit at the end of the last chunk.
    if (!periodic_->FollowChunks()) catalog_.Close();
    output_->BeginClose();
    stop_result_ = writer_started_ ? writer_.Stop() : absl::OkStatus();
    catalog_.Close();
    stop_result_->Update(output_->Close());
    mistakes_.LogNew();
  }
  return *stop_result_;
}

}  // namespace jfrw::internal
