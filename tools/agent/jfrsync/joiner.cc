#include "tools/agent/jfrsync/joiner.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/path.h"
#include "base/status.h"
#include "jfr_format/chunk.h"
#include "recorder/sinks/zstd_codec.h"
#include "tools/agent/jfrsync/replace_in_place.h"

namespace jfrw::agent {

namespace {

using internal::ByteConsumer;
using internal::Descriptor;
using internal::File;
using internal::HasZstdName;
using internal::Quote;
using internal::SystemError;

// A sync shows no progress, so each covers at most this much.
constexpr uint64_t kBytesPerSync = uint64_t{64} << 20;

absl::StatusOr<std::unique_ptr<File>> MakeNamelessFile(
    const std::string& folder) {
  std::string path = folder + "/.jfrw-XXXXXX";
  const Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file.valid()) {
    const int error = errno;
    return SystemError("cannot create a file in " + Quote(folder), error);
  }
  unlink(path.c_str());
  return internal::GivenFile(file.get())->Create(path);
}

bool HasName(int fd, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(fd, &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

absl::StatusOr<int64_t> StartNanos(const rewrite::Input& input) {
  std::optional<format::ChunkTime> time;
  const absl::Status status =
      input.for_each_chunk([&](std::string_view chunk, uint64_t) {
        time = format::TimeOfChunk(chunk);
        return absl::CancelledError();
      });
  if (time) return time->start_nanos;
  return status.ok() ? absl::DataLossError("the file is empty") : status;
}

// Lets `input` report progress with each chunk.
rewrite::Input Reporting(rewrite::Input input, Progress progress) {
  input.for_each_chunk = [each = std::move(input.for_each_chunk),
                          progress](rewrite::ChunkVisitor visit) {
    return each([&](std::string_view chunk, uint64_t offset) {
      JFRW_RETURN_IF_ERROR(progress());
      return visit(chunk, offset);
    });
  };
  return input;
}

}  // namespace

absl::StatusOr<std::shared_ptr<Joiner>> Joiner::Open(const FileOutput& output) {
  JFRW_ASSIGN_OR_RETURN(
      auto thread, internal::DescriptorThread::Start("jfrw-join", output.fd));
  std::shared_ptr<Joiner> self(new Joiner(std::move(thread), output.path));
  if (output.fd < 0) return self;
  JFRW_ASSIGN_OR_RETURN(self->open_file_, self->thread_->Run([&] {
    return internal::GivenFile(self->thread_->kept())->Create(output.path);
  }));
  return self;
}

Joiner::~Joiner() {
  internal::NoThrow([&] {
    thread_->Run([&] {
      open_file_.reset();
      copy_.reset();
    });
  });
}

bool Joiner::IsOpenFile(const std::string& path) {
  return open_file_ != nullptr &&
         thread_->Run([&] { return HasName(open_file_->descriptor(), path); });
}

absl::StatusOr<FileOutput> Joiner::MakeCopyFile(
    const std::string& temporary_folder) {
  return thread_->Run([&]() -> absl::StatusOr<FileOutput> {
    JFRW_ASSIGN_OR_RETURN(
        copy_,
        MakeNamelessFile(open_file_ != nullptr ? temporary_folder
                                               : internal::FolderOf(path_)));
    return FileOutput{copy_->path(), copy_->descriptor()};
  });
}

absl::StatusOr<uint64_t> Joiner::Write(const rewrite::Input& own,
                                       Request& request, File& file,
                                       Progress progress) const {
  JFRW_ASSIGN_OR_RETURN(const auto times, CorrectTimes(request.jdk));
  if (!times.empty()) request.jdk_start_nanos = times[0].start_nanos;
  std::vector<rewrite::Input> inputs = {Reporting(own, progress)};
  if (!times.empty())
    inputs.push_back(Reporting(JdkInput(request.jdk, times), progress));
  if (request.expires) {
    // An event may reach a chunk a little after its time.
    constexpr int64_t kMarginNanos = 1'000'000'000;
    JFRW_ASSIGN_OR_RETURN(const int64_t start, StartNanos(own));
    request.options.range.begin = start - kMarginNanos;
  }
  uint64_t size = 0;
  const auto append = [&](std::string_view bytes) {
    if (bytes.empty()) return absl::OkStatus();
    JFRW_RETURN_IF_ERROR(progress());
    JFRW_RETURN_IF_ERROR(file.CheckFreeSpace(bytes.size(), size));
    const uint64_t offset = std::exchange(size, size + bytes.size());
    JFRW_RETURN_IF_ERROR(file.WriteAt(offset, bytes));
    return offset / kBytesPerSync == size / kBytesPerSync ? absl::OkStatus()
                                                          : file.Sync();
  };
  if (!HasZstdName(path_))
    request.options.overwrite = std::bind_front(&File::WriteAt, &file);
  const auto join = [&](ByteConsumer consume) {
    return rewrite::Rewrite(inputs, request.options, consume).status();
  };
  JFRW_RETURN_IF_ERROR(
      HasZstdName(path_)
          ? internal::Compress(join, internal::ZstdEffort::Within(SIZE_MAX),
                               append)
          : join(append));
  return size;
}

absl::Status Joiner::JoinCopy(Request& request, Progress progress) {
  return thread_->Run([&] {
    std::unique_ptr<File> file = std::move(open_file_);
    if (file == nullptr) {
      JFRW_ASSIGN_OR_RETURN(file, internal::RealFileSystem()->Create(path_));
    }
    const rewrite::Input own =
        OwnInput(copy_->descriptor(), copy_->path(), /*compressed=*/false);
    JFRW_RETURN_IF_ERROR(Write(own, request, *file, progress).status());
    JFRW_RETURN_IF_ERROR(file->Sync());
    JFRW_RETURN_IF_ERROR(progress());
    return file->Publish();
  });
}

absl::Status Joiner::JoinOutput(Request& request, Progress progress) {
  return thread_->Run([&] {
    return open_file_ != nullptr ? ReplaceOpenFile(request, progress)
                                 : ReplaceByName(request, progress);
  });
}

absl::Status Joiner::ReplaceByName(Request& request, Progress progress) const {
  JFRW_ASSIGN_OR_RETURN(const auto file,
                        internal::RealFileSystem()->Create(path_));
  JFRW_ASSIGN_OR_RETURN(const Descriptor own,
                        Descriptor::Open(path_, O_RDWR | O_NONBLOCK));
  // The lock keeps a new recording from moving this one aside meanwhile.
  const bool is_taken =
      flock(own.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (!is_taken) {
    JFRW_RETURN_IF_ERROR(Write(OwnInput(own.get(), path_, HasZstdName(path_)),
                               request, *file, progress)
                             .status());
    JFRW_RETURN_IF_ERROR(file->Sync());
    JFRW_RETURN_IF_ERROR(progress());
    if (HasName(own.get(), path_)) return file->Publish();
  }
  return absl::AbortedError("another program has moved or replaced the file");
}

absl::Status Joiner::ReplaceOpenFile(Request& request,
                                     Progress progress) const {
  const int fd = open_file_->descriptor();
  flock(fd, LOCK_EX | LOCK_NB);  // The recorder has released the shared lock.
  struct stat own{};
  if (fstat(fd, &own) != 0) return SystemError("cannot read " + Quote(path_));
  JFRW_ASSIGN_OR_RETURN(const auto joined,
                        MakeNamelessFile(request.jdk.chunks->folder()));
  const bool compressed = HasZstdName(path_);
  JFRW_ASSIGN_OR_RETURN(
      const uint64_t size,
      Write(OwnInput(fd, path_, compressed), request, *joined, progress));
  return ReplaceInPlace({*open_file_, static_cast<uint64_t>(own.st_size)},
                        {*joined, size}, compressed, request.jdk.own_time,
                        progress);
}

}  // namespace jfrw::agent
