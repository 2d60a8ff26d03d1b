#include "recorder/sinks/mirrored_sink.h"

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "recorder/sinks/dump.h"
#include "recorder/sinks/zstd_file_target.h"

namespace jfrw::internal {
namespace {

// A copy that fails can be long, and would be tried for every chunk.
constexpr auto kRetryPeriod = std::chrono::minutes(1);

// The part of a file from a page boundary on.
class FileTail : public File {
 public:
  FileTail(File& file, uint64_t begin) : file_(file), begin_(begin) {}

  absl::Status WriteAt(uint64_t offset, std::string_view bytes) override {
    return file_.WriteAt(begin_ + offset, bytes);
  }
  absl::Status Truncate(uint64_t size) override {
    return file_.Truncate(begin_ + size);
  }
  absl::Status Sync() override { return file_.Sync(); }
  absl::Status Publish() override { return file_.Publish(); }
  absl::Status Read(uint64_t begin, uint64_t end,
                    ByteConsumer consume) override {
    return file_.Read(begin_ + begin, begin_ + end, consume);
  }
  absl::Status CheckFreeSpace(uint64_t more, uint64_t held) override {
    return file_.CheckFreeSpace(more, begin_ + held);
  }

 private:
  File& file_;
  const uint64_t begin_;
};

}  // namespace

absl::Status MirroredSink::Open(format::Segment& first) {
  JFRW_RETURN_IF_ERROR(repository_.sink->Open(first));
  return Rebuild(first);
}

absl::Status MirroredSink::Append(format::Segment& segment) {
  if (!std::exchange(mirrored_, true)) Mirror(segment);
  JFRW_RETURN_IF_ERROR(repository_.sink->Append(segment));
  mirrored_ = false;
  return absl::OkStatus();
}

absl::Status MirroredSink::Restart(format::Segment& first) {
  if (!std::exchange(mirrored_, true)) Mirror(first);
  JFRW_RETURN_IF_ERROR(repository_.sink->Restart(first));
  mirrored_ = false;
  return absl::OkStatus();
}

bool MirroredSink::Maintain() {
  // The file can only be rebuilt between two chunks.
  const bool needs_rebuild =
      layout_ == nullptr ? SteadyClock::now() >= next_rebuild_
                         : file_->Inspect() != File::ExternalChange::kNone;
  return repository_.sink->Maintain() || (needs_rebuild && !ended_);
}

void MirroredSink::Mirror(format::Segment& segment) {
  const absl::Status status = NoThrow([&] {
    using Change = File::ExternalChange;
    const Change change = layout_ == nullptr ? Change::kNone : file_->Inspect();
    // The rest of an open chunk must not go over another program's content.
    if (change == Change::kOverwritten || change == Change::kTruncated)
      layout_.reset();
    const bool stale =
        layout_ == nullptr
            ? SteadyClock::now() >= next_rebuild_
            : change != Change::kNone ||
                  ExpiredSizeInFile() > repository_.sink->retained_size();
    if (ended_ && stale) return Rebuild(segment);
    return layout_ == nullptr ? absl::OkStatus() : layout_->Append(segment);
  });
  ended_.reset();
  if (segment.ends_chunk)
    ended_ = {.metadata_id = segment.metadata_id, .time = segment.time};
  if (status.ok()) return;
  layout_.reset();
  next_rebuild_ = SteadyClock::now() + kRetryPeriod;
  if (std::exchange(failing_, true)) return;
  unreported_ = {absl::StrCat(Explain(status), "; the repository goes on")};
}

absl::StatusOr<uint64_t> MirroredSink::CopyRetained() {
  layout_.reset();
  tail_.reset();
  const File::ExternalChange change =
      file_ ? file_->Inspect() : File::ExternalChange::kNone;
  if (change != File::ExternalChange::kNone &&
      change != File::ExternalChange::kTruncated) {
    JFRW_ASSIGN_OR_RETURN(file_, file_->CreateReplacement());
    path_ = file_->path();
  } else {
    file_.reset();  // Its lock would refuse the new one.
    JFRW_ASSIGN_OR_RETURN(file_, files_->Create(path_));
  }
  uint64_t size = 0;
  if (repository_.sink->retained_size() != 0) {
    const absl::Status status = CopyRecording(
        *repository_.sink, repository_.compressed, HasZstdName(path_),
        repository_.effort, /*last=*/{}, [&](std::string_view bytes) {
          size += bytes.size();
          return file_->WriteAt(size - bytes.size(), bytes);
        });
    if (!status.ok()) file_.reset();
    JFRW_RETURN_IF_ERROR(status);
  }
  expired_before_file_ = repository_.sink->expired_size();
  return size;
}

absl::Status MirroredSink::Rebuild(format::Segment& first) {
  if (file_ != nullptr)
    JFRW_RETURN_IF_ERROR(
        file_->CheckFreeSpace(repository_.sink->retained_size(), 0));
  JFRW_ASSIGN_OR_RETURN(uint64_t size, CopyRetained());
  has_copied_part_ = size != 0;
  if (has_copied_part_ && ended_) {
    const uint64_t gap = 2 * kPageSize - size % kPageSize;
    std::string filler =
        HasZstdName(path_) ? ZstdPadHeader(gap) : FillerStart(*ended_, gap);
    filler.resize(gap);
    JFRW_RETURN_IF_ERROR(file_->WriteAt(size, filler));
    size += gap;
  }
  tail_ = std::make_unique<FileTail>(*file_, size);
  layout_ = make_layout_(*tail_);
  JFRW_RETURN_IF_ERROR(layout_->Open(first));
  failing_ = false;
  return absl::OkStatus();
}

absl::Status MirroredSink::Finish(bool sync) {
  JFRW_RETURN_IF_ERROR(repository_.sink->Finish(sync));
  if (layout_ != nullptr && !has_copied_part_ && ExpiredSizeInFile() == 0 &&
      file_->Inspect() == File::ExternalChange::kNone) {
    return layout_->Finish(sync);
  }
  JFRW_RETURN_IF_ERROR(CopyRetained().status());
  JFRW_RETURN_IF_ERROR(file_->Sync());
  return file_->Publish();
}

std::optional<Interruption> MirroredSink::Inspect() {
  if (unreported_) return std::exchange(unreported_, std::nullopt);
  return repository_.sink->Inspect();
}

}  // namespace jfrw::internal
