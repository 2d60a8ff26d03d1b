#include "recorder/sinks/make_sink.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/path.h"
#include "base/status.h"
#include "recorder/plan.h"
#include "recorder/sinks/callback_target.h"
#include "recorder/sinks/chunk_sink.h"
#include "recorder/sinks/file_sink.h"
#include "recorder/sinks/isolated_sink.h"
#include "recorder/sinks/mirrored_sink.h"
#include "recorder/sinks/repository_sink.h"
#include "recorder/sinks/single_file_sink.h"
#include "recorder/sinks/stream_target.h"
#include "recorder/sinks/zstd_file_target.h"

namespace jfrw::internal {
namespace {

using Thread = std::unique_ptr<DescriptorThread>;

absl::StatusOr<Thread> StartFileThread(int kept = -1) {
  return DescriptorThread::Start("jfrw-disk", kept);
}

int KeptBy(const Thread& thread) {
  return thread->Run([&] { return thread->kept(); });
}

MakeLayout LayoutOf(bool compressed, const Plan& plan) {
  return [compressed, plan](File& file) -> std::unique_ptr<Sink> {
    if (!compressed) return std::make_unique<SingleFileSink>(file);
    return std::make_unique<ChunkSink>(
        SinkTraits{.delivery = Delivery::kPreviews, .compressed = true},
        plan.chunk, ZstdEffort::Within(plan.zstd),
        std::make_unique<ZstdFileTarget>(file));
  };
}

// Visits an Output.
struct SinkMaker {
  using Result = absl::StatusOr<SinkAndTraits>;

  Result operator()(const FileOutput& output) const {
    const std::string& path = output.path;
    JFRW_RETURN_IF_ERROR(CheckPath("the output", path));
    const bool compressed = options.compress || HasZstdName(path);
    if (output.fd < 0 && IsStream(path))
      return Stream(path, NamedDescriptor(path), compressed);
    const SinkTraits traits{
        .destination = path,
        .delivery = compressed ? Delivery::kPreviews : Delivery::kSegments,
        .compressed = compressed};
    JFRW_ASSIGN_OR_RETURN(Thread thread, StartFileThread(output.fd));
    auto sink = std::make_unique<FileSink>(
        path, output.fd < 0 ? files : GivenFile(KeptBy(thread)),
        LayoutOf(compressed, Plan(options, traits)));
    return Isolated(traits, std::move(thread), std::move(sink));
  }

  Result operator()(const RepositoryOutput& output) const {
    JFRW_RETURN_IF_ERROR(CheckPath("the repository", output.directory));
    if (output.max_age.count() < 0) {
      return absl::InvalidArgumentError("the repository's max_age is negative");
    }
    const SinkTraits traits{.destination = output.directory,
                            .delivery = options.compress ? Delivery::kPreviews
                                                         : Delivery::kSegments,
                            .compressed = options.compress,
                            .is_repository = true,
                            .max_size = output.max_size,
                            .max_age = output.max_age,
                            .has_compressed_mirror = HasZstdName(output.file)};
    const Plan plan(options, traits);
    const ZstdEffort effort = ZstdEffort::Within(plan.zstd);
    // The user has chosen how much a repository with a size limit may take.
    auto repository = std::make_unique<RepositorySink>(
        output,
        RepositoryFile::Options{.compressed = options.compress,
                                .chunk_size = plan.chunk,
                                .effort = effort,
                                .leaves_reserve = output.max_size == 0},
        plan.chunk_each_flush, files);
    std::unique_ptr<Sink> sink;
    if (output.file.empty()) {
      sink = std::move(repository);
    } else {
      JFRW_RETURN_IF_ERROR(CheckPath("the repository's file", output.file));
      sink = std::make_unique<MirroredSink>(
          MirroredSink::Repository{std::move(repository), traits.compressed,
                                   effort},
          AbsolutePath(output.file), files,
          LayoutOf(traits.has_compressed_mirror, plan));
    }
    JFRW_ASSIGN_OR_RETURN(Thread thread, StartFileThread());
    return Isolated(traits, std::move(thread), std::move(sink));
  }

  Result operator()(const StreamOutput& output) const {
    if (output.fd < 0) {
      return absl::InvalidArgumentError("the output has no descriptor");
    }
    return Stream(absl::StrCat("descriptor ", output.fd), output.fd,
                  options.compress);
  }

  Result operator()(const CallbackOutput& output) const {
    if (!output.write) {
      return absl::InvalidArgumentError("the output has no callback");
    }
    const SinkTraits traits = StreamTraits("callback", options.compress);
    return SinkAndTraits{
        Chunked(traits, std::make_unique<CallbackTarget>(output)), traits};
  }

  // If `fd` is negative, `name` is the path of a FIFO or device.
  Result Stream(const std::string& name, int fd, bool compressed) const {
    const SinkTraits traits = StreamTraits(name, compressed);
    JFRW_ASSIGN_OR_RETURN(Thread thread, StartFileThread(fd));
    const int kept = KeptBy(thread);
    if (fd >= 0 && kept < 0)
      return SystemError("cannot write " + Quote(name), EBADF);
    auto sink = Chunked(traits, std::make_unique<StreamTarget>(name, kept));
    return Isolated(traits, std::move(thread), std::move(sink));
  }

  static SinkTraits StreamTraits(const std::string& name, bool compressed) {
    return {.destination = name,
            .delivery = Delivery::kChunks,
            .compressed = compressed,
            .can_copy = false};
  }

  std::unique_ptr<Sink> Chunked(const SinkTraits& traits,
                                std::unique_ptr<ChunkTarget> target) const {
    const Plan plan(options, traits);
    return std::make_unique<ChunkSink>(
        traits, plan.chunk, ZstdEffort::Within(plan.zstd), std::move(target));
  }

  static SinkAndTraits Isolated(const SinkTraits& traits, Thread thread,
                                std::unique_ptr<Sink> sink) {
    return {std::make_unique<IsolatedSink>(std::move(thread), std::move(sink)),
            traits};
  }

  const RecorderOptions& options;
  const std::shared_ptr<FileSystem>& files;
};

}  // namespace

absl::StatusOr<SinkAndTraits> MakeSink(
    const RecorderOptions& options, const std::shared_ptr<FileSystem>& files) {
  return std::visit(SinkMaker{options, files}, options.output);
}

}  // namespace jfrw::internal
