#include "recorder/sinks/make_sink.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "recorder/plan.h"
#include "recorder/sinks/callback_target.h"
#include "recorder/sinks/chunk_sink.h"
#include "recorder/sinks/repository_target.h"
#include "recorder/sinks/single_file_sink.h"
#include "recorder/sinks/stream_target.h"
#include "recorder/sinks/zstd_file_target.h"

namespace jfrw::internal {
namespace {

// Visits an Output.
struct SinkMaker {
  using Result = absl::StatusOr<std::unique_ptr<Sink>>;

  Result operator()(const FileOutput& output) const {
    const std::string& path = output.path;
    JFRW_RETURN_IF_ERROR(CheckPath("the output", path));
    SinkTraits traits = StreamTraits(path);
    traits.compressed |= HasZstdName(path);
    const auto place = output.fd < 0 ? files : GivenFile(output.fd);
    if (output.fd < 0 && IsStream(path)) {
      return Chunked(
          traits, std::make_unique<StreamTarget>(path, NamedDescriptor(path)));
    }
    if (!traits.compressed) {
      return std::make_unique<SingleFileSink>(path, place);
    }
    traits.can_copy = true;
    return Chunked(traits, std::make_unique<ZstdFileTarget>(path, place));
  }

  Result operator()(const RepositoryOutput& output) const {
    JFRW_RETURN_IF_ERROR(CheckPath("the repository", output.directory));
    if (output.max_age.count() < 0) {
      return absl::InvalidArgumentError("the repository's max_age is negative");
    }
    return Chunked(
        {.destination = output.directory,
         .delivery = Delivery::kChunkEachFlush,
         .compressed = options.compress,
         .max_size = output.max_size,
         .max_age = output.max_age},
        std::make_unique<RepositoryTarget>(output, options.compress, files));
  }

  Result operator()(const StreamOutput& output) const {
    if (output.fd < 0) {
      return absl::InvalidArgumentError("the output has no descriptor");
    }
    const std::string name = absl::StrCat("descriptor ", output.fd);
    return Chunked(StreamTraits(name),
                   std::make_unique<StreamTarget>(name, output.fd));
  }

  Result operator()(const CallbackOutput& output) const {
    if (!output.write) {
      return absl::InvalidArgumentError("the output has no callback");
    }
    return Chunked(StreamTraits("callback"),
                   std::make_unique<CallbackTarget>(output));
  }

  SinkTraits StreamTraits(const std::string& destination) const {
    return {.destination = destination,
            .delivery = Delivery::kChunks,
            .compressed = options.compress,
            .can_copy = false};
  }

  Result Chunked(const SinkTraits& traits,
                 std::unique_ptr<ChunkTarget> target) const {
    const Plan plan(options, traits);
    return std::make_unique<ChunkSink>(
        traits, plan.chunk, ZstdEffort::Within(plan.zstd), std::move(target));
  }

  const RecorderOptions& options;
  const std::shared_ptr<FileSystem>& files;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Sink>> MakeSink(
    const RecorderOptions& options, const std::shared_ptr<FileSystem>& files) {
  return std::visit(SinkMaker{options, files}, options.output);
}

}  // namespace jfrw::internal
