#include "recorder/sinks/file_sink.h"

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::internal {

using Fate = File::Fate;
using Loss = Interruption::Loss;

absl::Status FileSink::Open(format::Segment& first) {
  JFRW_ASSIGN_OR_RETURN(file_, files_->Create(path_));
  layout_ = make_layout_(*file_);
  return layout_->Open(first);
}

absl::Status FileSink::Append(format::Segment& segment) {
  // The constants that the rest of this chunk refers to are gone.
  if (fate_ == Fate::kTruncated) return absl::OkStatus();
  return layout_->Append(segment);
}

std::optional<Interruption> FileSink::Inspect() {
  const Fate known = std::exchange(fate_, file_->Inspect());
  if (fate_ == Fate::kIntact) return std::nullopt;
  if (fate_ == Fate::kTruncated) {
    return Interruption{
        Quote(path_) +
            " was truncated or overwritten; the recording starts "
            "again in it",
        Loss::kUntilRestart};
  }
  const bool removed = fate_ == Fate::kRemoved;
  const std::string what =
      absl::StrCat(Quote(path_), removed ? " was removed" : " was moved");
  if (auto successor = file_->Successor(); successor.ok()) {
    successor_ = *std::move(successor);
    return Interruption{what + "; the recording goes on in a new file",
                        removed ? Loss::kUntilRestart : Loss::kMoved};
  }
  if (fate_ == known) return std::nullopt;
  return Interruption{
      what +
      ", and this process cannot make it again; the recording goes on "
      "in the open file, which a dump can copy"};
}

absl::Status FileSink::Restart(format::Segment& first) {
  if (fate_ != Fate::kTruncated && successor_ == nullptr) return Append(first);
  File& file = successor_ != nullptr ? *successor_ : *file_;
  JFRW_RETURN_IF_ERROR(file.Truncate(0));
  std::unique_ptr<Sink> layout = make_layout_(file);
  JFRW_RETURN_IF_ERROR(layout->Open(first));
  if (fate_ == Fate::kMoved) layout_->Finish(/*sync=*/true).IgnoreError();
  layout_ = std::move(layout);
  if (successor_ != nullptr) file_ = std::move(successor_);
  fate_ = Fate::kIntact;
  return absl::OkStatus();
}

}  // namespace jfrw::internal
