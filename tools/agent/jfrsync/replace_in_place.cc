#include "tools/agent/jfrsync/replace_in_place.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "recorder/sinks/zstd_file_target.h"

namespace jfrw::agent {

namespace {

using internal::kPageSize;

constexpr uint64_t kMinFillerSize = format::kMaxFillerStartSize;

uint64_t RoundUpToPage(uint64_t size) {
  return (size + kPageSize - 1) / kPageSize * kPageSize;
}

class Replacer {
 public:
  Replacer(Contents target, Contents replacement, bool compressed,
           const format::ChunkTime& time,
           absl::FunctionRef<absl::Status()> progress)
      : target_(target),
        replacement_(replacement),
        compressed_(compressed),
        progress_(progress),
        first_page_(RoundUpToPage(target.size + kMinFillerSize)),
        end_(RoundUpToPage(std::max(first_page_, replacement.size) + kPageSize +
                           target.size)) {
    // Mission Control drops a chunk that starts when an earlier one does, and
    // the JDK keeps its types while the metadata id stays the same.
    filler_.metadata_id = UINT32_MAX;
    filler_.time = {time.start_nanos - 1'000'000'000, 0,
                    time.start_ticks - time.ticks_per_second,
                    time.ticks_per_second};
  }

  // Until this has succeeded, the old recording is at the start of the file.
  absl::Status CopyOldToEnd() {
    JFRW_RETURN_IF_ERROR(
        target_.file.CheckFreeSpace(end_ - target_.size, target_.size));
    // Each page is a whole filler, so the file is valid wherever a write stops.
    JFRW_RETURN_IF_ERROR(
        Write(target_.size, WholeFiller(first_page_ - target_.size)));
    std::string pages;
    for (const std::string page = WholeFiller(kPageSize);
         pages.size() < 64 * kPageSize;) {
      pages += page;
    }
    for (uint64_t at = first_page_; at < end_; at += pages.size()) {
      JFRW_RETURN_IF_ERROR(
          Write(at, std::string_view(pages).substr(0, end_ - at)));
    }
    JFRW_RETURN_IF_ERROR(Write(first_page_, FillerStart(end_ - first_page_)));
    JFRW_RETURN_IF_ERROR(Copy(target_, 0, end_ - target_.size));
    return target_.file.Sync();
  }

  absl::Status WriteNewAtStart() {
    JFRW_RETURN_IF_ERROR(Write(0, FillerStart(end_ - target_.size)));
    JFRW_RETURN_IF_ERROR(target_.file.Sync());
    // The first page goes last. The filler after a short recording is in it.
    const uint64_t size = replacement_.size;
    std::string start;
    JFRW_RETURN_IF_ERROR(replacement_.file.Read(0, std::min(size, kPageSize),
                                                [&](std::string_view bytes) {
                                                  start += bytes;
                                                  return absl::OkStatus();
                                                }));
    if (size < kPageSize) {
      start += FillerStart(end_ - size);
    } else {
      JFRW_RETURN_IF_ERROR(Copy(replacement_, kPageSize, kPageSize));
      JFRW_RETURN_IF_ERROR(Write(size, FillerStart(end_ - size)));
    }
    if (start.size() > kPageSize)
      JFRW_RETURN_IF_ERROR(Write(kPageSize, start.substr(kPageSize)));
    JFRW_RETURN_IF_ERROR(target_.file.Sync());
    JFRW_RETURN_IF_ERROR(Write(0, start.substr(0, kPageSize)));
    JFRW_RETURN_IF_ERROR(target_.file.Sync());
    JFRW_RETURN_IF_ERROR(target_.file.Truncate(size));
    return target_.file.Sync();
  }

 private:
  std::string FillerStart(uint64_t size) const {
    return compressed_ ? internal::ZstdPadHeader(size)
                       : format::FillerStart(filler_, size);
  }

  std::string WholeFiller(uint64_t size) const {
    std::string bytes = FillerStart(size);
    bytes.resize(size);
    return bytes;
  }

  absl::Status Write(uint64_t offset, std::string_view bytes) {
    JFRW_RETURN_IF_ERROR(progress_());
    return target_.file.WriteAt(offset, bytes);
  }

  // Copies `from`, less its first `skipped` bytes, to `offset`.
  absl::Status Copy(Contents from, uint64_t skipped, uint64_t offset) {
    return from.file.Read(skipped, from.size, [&](std::string_view bytes) {
      return Write(std::exchange(offset, offset + bytes.size()), bytes);
    });
  }

  const Contents target_;
  const Contents replacement_;
  const bool compressed_;
  const absl::FunctionRef<absl::Status()> progress_;
  const uint64_t first_page_;  // Of those after the old recording.
  const uint64_t end_;
  format::ChunkHeader filler_;
};

}  // namespace

absl::Status ReplaceInPlace(Contents target, Contents replacement,
                            bool compressed, const format::ChunkTime& time,
                            absl::FunctionRef<absl::Status()> progress) {
  Replacer replacer(target, replacement, compressed, time, progress);
  if (absl::Status status = replacer.CopyOldToEnd(); !status.ok()) {
    target.file.Truncate(target.size).IgnoreError();
    return status;
  }
  return replacer.WriteNewAtStart();
}

}  // namespace jfrw::agent
