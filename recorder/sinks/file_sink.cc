#include "recorder/sinks/file_sink.h"

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::internal {

using ExternalChange = File::ExternalChange;

namespace {

const char* NameOf(ExternalChange change) {
  if (change == ExternalChange::kMoved) return "moved";
  if (change == ExternalChange::kRemoved) return "removed";
  return change == ExternalChange::kTruncated ? "truncated" : "overwritten";
}

}  // namespace

absl::Status FileSink::Open(format::Segment& first) {
  JFRW_ASSIGN_OR_RETURN(file_, files_->Create(path_));
  layout_ = make_layout_(*file_);
  return layout_->Open(first);
}

absl::Status FileSink::Append(format::Segment& segment) {
  // The constants that the rest of this chunk refers to are gone.
  if (change_ == ExternalChange::kTruncated ||
      change_ == ExternalChange::kOverwritten)
    return absl::OkStatus();
  // The file may have been removed because the disk is full.
  if (replacement_ != nullptr && file_->Inspect() == ExternalChange::kRemoved)
    return absl::OkStatus();
  return layout_->Append(segment);
}

std::optional<Interruption> FileSink::Inspect() {
  const ExternalChange known = std::exchange(change_, file_->Inspect());
  if (change_ == ExternalChange::kNone) return std::nullopt;
  const std::string what =
      absl::StrCat(Quote(path_), " was ", NameOf(change_), "; the recording ");
  if (change_ == ExternalChange::kTruncated)
    return Interruption{what + "starts again in it",
                        Interruption::Loss::kUntilRestart};
  if (auto successor = file_->CreateReplacement(); successor.ok()) {
    replacement_ = *std::move(successor);
    const bool same_name = replacement_->path() == file_->path();
    if (!same_name) path_ = replacement_->path();
    return Interruption{absl::StrCat(what, "goes on in ",
                                     same_name ? "a new file" : Quote(path_)),
                        change_ == ExternalChange::kMoved
                            ? Interruption::Loss::kMoved
                            : Interruption::Loss::kUntilRestart};
  }
  if (change_ == ExternalChange::kOverwritten)
    return Interruption{what + "needs a new file",
                        Interruption::Loss::kUntilRestart};
  if (change_ == known) return std::nullopt;
  return Interruption{what +
                      "goes on in the open file, which a dump can copy, "
                      "since this process cannot make a new one"};
}

absl::Status FileSink::Restart(format::Segment& first) {
  const ExternalChange change =
      file_->Inspect();  // A copy may have been under way.
  if (change == ExternalChange::kOverwritten && replacement_ == nullptr) {
    JFRW_ASSIGN_OR_RETURN(replacement_, file_->CreateReplacement());
  }
  if (change_ != ExternalChange::kTruncated && replacement_ == nullptr)
    return Append(first);
  if (change == ExternalChange::kRemoved)
    file_->Truncate(0).IgnoreError();  // Frees space.
  File& file = replacement_ != nullptr ? *replacement_ : *file_;
  JFRW_RETURN_IF_ERROR(file.Truncate(0));
  std::unique_ptr<Sink> layout = make_layout_(file);
  JFRW_RETURN_IF_ERROR(layout->Open(first));
  if (change == ExternalChange::kMoved)
    layout_->Finish(/*sync=*/true).IgnoreError();
  layout_ = std::move(layout);
  if (replacement_ != nullptr) file_ = std::move(replacement_);
  change_ = ExternalChange::kNone;
  return absl::OkStatus();
}

}  // namespace jfrw::internal
