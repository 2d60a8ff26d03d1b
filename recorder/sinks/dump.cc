#include "recorder/sinks/dump.h"

#include <functional>
#include <future>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/descriptor_thread.h"
#include "base/path.h"
#include "base/status.h"
#include "base/thread.h"

namespace jfrw::internal {
namespace {

// The file that a dump writes. A call to it may never return, as on a network
// file system, so each runs on a thread that the caller can leave behind.
class DumpFile {
 public:
  using Step = std::function<absl::Status(DescriptorThread&,
                                          std::unique_ptr<File>& file)>;

  DumpFile(std::unique_ptr<DescriptorThread> thread, std::string path)
      : state_(std::make_shared<State>(std::move(thread))),
        path_(std::move(path)) {}

  // `step` owns all that it uses. After a failure, run no other.
  absl::Status Run(std::chrono::nanoseconds timeout, Step step) {
    const auto result = std::make_shared<std::promise<absl::Status>>();
    std::future<absl::Status> done = result->get_future();
    const auto body = [result, state = state_, step = std::move(step)] {
      DescriptorThread& thread = *state->thread;
      result->set_value(NoThrow([&] {
        return thread.Run([&] { return step(thread, state->file); });
      }));
    };
    JFRW_ASSIGN_OR_RETURN(OwnThread waiter, StartThread("jfrw-dump", body));
    if (done.wait_for(timeout) == std::future_status::ready) {
      waiter.join();
      return done.get();
    }
    state_.reset();
    waiter.detach();
    return absl::DeadlineExceededError(absl::StrCat(
        "the dump ", Quote(path_), " took no data for ",
        duration_cast<std::chrono::milliseconds>(timeout).count(), " ms"));
  }

 private:
  struct State {
    ~State() {
      NoThrow([&] { thread->Run([&] { file.reset(); }); });
    }

    std::unique_ptr<DescriptorThread> thread;
    std::unique_ptr<File> file;
  };

  std::shared_ptr<State> state_;
  const std::string path_;
};

}  // namespace

absl::Status CopyRecording(Sink& sink, bool is_compressed, bool compress,
                           ZstdEffort effort, std::chrono::nanoseconds last,
                           ByteConsumer consume) {
  const auto source = [&](ByteConsumer each) { return sink.Copy(last, each); };
  if (is_compressed == compress) return source(consume);
  if (is_compressed) return Decompress(source, effort, consume);
  // The plan has no share for zstd here, so take the least.
  return Compress(source, ZstdEffort{}, consume);
}

absl::Status DumpSink(Sink& sink, const SinkTraits& traits, ZstdEffort effort,
                      std::chrono::nanoseconds last,
                      std::string_view last_chunk, const FileOutput& output,
                      std::shared_ptr<FileSystem> files,
                      std::chrono::nanoseconds timeout) {
  const std::string& path = output.path;
  if (IsSameFile(path, traits.destination) || sink.Owns(path)) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot dump to ", Quote(path),
                     ": it is the recording's own output; give another path"));
  }
  JFRW_ASSIGN_OR_RETURN(auto thread,
                        DescriptorThread::Start("jfrw-dump", output.fd));
  DumpFile dump(std::move(thread), path);
  JFRW_RETURN_IF_ERROR(dump.Run(
      timeout,
      [output, files = std::move(files)](DescriptorThread& own, auto& file) {
        const auto system = output.fd < 0 ? files : GivenFile(own.kept());
        JFRW_ASSIGN_OR_RETURN(file, system->Create(output.path));
        return absl::OkStatus();
      }));
  uint64_t size = 0;
  const auto append = [&](std::string_view bytes) {
    return dump.Run(
        timeout, [at = std::exchange(size, size + bytes.size()),
                  copy = std::make_shared<std::string>(bytes)](
                     auto&, auto& file) { return file->WriteAt(at, *copy); });
  };
  JFRW_RETURN_IF_ERROR(CopyRecording(sink, traits.compressed, HasZstdName(path),
                                     effort, last, append));
  if (!last_chunk.empty()) {
    const auto source = [&](ByteConsumer each) { return each(last_chunk); };
    JFRW_RETURN_IF_ERROR(HasZstdName(path)
                             ? Compress(source, ZstdEffort{}, append)
                             : append(last_chunk));
  }
  // A sync shows no progress, so it gets time in proportion to its size.
  constexpr uint64_t kBytesPerTimeout = 32 << 20;
  const auto timeouts = static_cast<int64_t>(1 + size / kBytesPerTimeout);
  JFRW_RETURN_IF_ERROR(dump.Run(
      timeout * timeouts, [](auto&, auto& file) { return file->Sync(); }));
  // A step of its own, so that a sync that is given up on renames nothing.
  return dump.Run(timeout, [](auto&, auto& file) {
    const std::unique_ptr<File> finished = std::move(file);
    return finished->Publish();
  });
}

}  // namespace jfrw::internal
