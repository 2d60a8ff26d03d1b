#include "recorder/sinks/repository_file.h"

#include <algorithm>

#include "base/status.h"
#include "recorder/sinks/chunk_sink.h"
#include "recorder/sinks/zstd_file_target.h"

namespace jfrw::internal {

absl::Status RepositoryFile::Append(format::Segment& segment) {
  return layout_ == nullptr ? Open(segment) : layout_->Append(segment);
}

absl::Status RepositoryFile::Open(format::Segment& first) {
  JFRW_RETURN_IF_ERROR(CheckFreeSpace(first.bytes.size(), 0));
  KeepAccessTime(file_->descriptor());
  std::unique_ptr<Sink> layout;
  if (options_.compressed) {
    layout =
        std::make_unique<ChunkSink>(SinkTraits{.delivery = Delivery::kPreviews,
                                               .compressed = true,
                                               .is_repository = true},
                                    options_.chunk_size, options_.effort,
                                    std::make_unique<ZstdFileTarget>(*this));
  } else {
    auto plain =
        std::make_unique<SingleFileSink>(*this, /*in_repository=*/true);
    plain_ = plain.get();
    layout = std::move(plain);
  }
  JFRW_RETURN_IF_ERROR(layout->Open(first));
  layout_ = std::move(layout);
  return absl::OkStatus();
}

absl::Status RepositoryFile::Show() {
  // After a power loss, a file without a header would never expire.
  if (!is_shown_) JFRW_RETURN_IF_ERROR(file_->Sync());
  JFRW_RETURN_IF_ERROR(file_->Publish());
  is_shown_ = true;
  return absl::OkStatus();
}

absl::Status RepositoryFile::End(const std::string& path) {
  if (!is_trimmed_) JFRW_RETURN_IF_ERROR(layout_->Finish(/*sync=*/false));
  is_trimmed_ = true;
  const auto reveal = [&] {
    return plain_ == nullptr ? absl::OkStatus() : plain_->RemoveLead();
  };
  // A follower must not pick a name that is about to change.
  if (!is_shown_) JFRW_RETURN_IF_ERROR(reveal());
  JFRW_RETURN_IF_ERROR(file_->Sync());
  if (file_->Inspect() == ExternalChange::kNone) {
    const absl::Status renamed = file_->Rename(path);
    if (!absl::IsNotFound(renamed)) JFRW_RETURN_IF_ERROR(renamed);
  }
  if (is_shown_) JFRW_RETURN_IF_ERROR(reveal());
  plain_ = nullptr;
  layout_.reset();
  return absl::OkStatus();
}

absl::Status RepositoryFile::WriteAt(uint64_t offset, std::string_view bytes) {
  JFRW_RETURN_IF_ERROR(file_->WriteAt(offset, bytes));
  size_ = std::max(size_, offset + bytes.size());
  return absl::OkStatus();
}

absl::Status RepositoryFile::Truncate(uint64_t size) {
  JFRW_RETURN_IF_ERROR(file_->Truncate(size));
  size_ = size;
  return absl::OkStatus();
}

absl::Status RepositoryFile::CheckFreeSpace(uint64_t more, uint64_t held) {
  return options_.leaves_reserve ? file_->CheckFreeSpace(more, held_ + held)
                                 : absl::OkStatus();
}

}  // namespace jfrw::internal
