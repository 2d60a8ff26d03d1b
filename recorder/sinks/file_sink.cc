#include "recorder/sinks/file_sink.h"

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::internal {

using Fate = File::Fate;
using Loss = Interruption::Loss;

namespace {

const char* NameOf(Fate fate) {
  if (fate == Fate::kMoved) return "moved";
  if (fate == Fate::kRemoved) return "removed";
  return fate == Fate::kTruncated ? "truncated" : "overwritten";
}

}  // namespace

absl::Status FileSink::Open(format::Segment& first) {
  JFRW_ASSIGN_OR_RETURN(file_, files_->Create(path_));
  layout_ = make_layout_(*file_);
  return layout_->Open(first);
}

absl::Status FileSink::Append(format::Segment& segment) {
  // The constants that the rest of this chunk refers to are gone.
  if (fate_ == Fate::kTruncated || fate_ == Fate::kOverwritten)
    return absl::OkStatus();
  // The file may have been removed because the disk is full.
  if (successor_ != nullptr && file_->Inspect() == Fate::kRemoved)
    return absl::OkStatus();
  return layout_->Append(segment);
}

std::optional<Interruption> FileSink::Inspect() {
  const Fate known = std::exchange(fate_, file_->Inspect());
  if (fate_ == Fate::kIntact) return std::nullopt;
  const std::string what =
      absl::StrCat(Quote(path_), " was ", NameOf(fate_), "; the recording ");
  if (fate_ == Fate::kTruncated)
    return Interruption{what + "starts again in it", Loss::kUntilRestart};
  if (auto successor = file_->Successor(); successor.ok()) {
    successor_ = *std::move(successor);
    const bool same_name = successor_->path() == file_->path();
    if (!same_name) path_ = successor_->path();
    return Interruption{
        absl::StrCat(what, "goes on in ",
                     same_name ? "a new file" : Quote(path_)),
        fate_ == Fate::kMoved ? Loss::kMoved : Loss::kUntilRestart};
  }
  if (fate_ == Fate::kOverwritten)
    return Interruption{what + "needs a new file", Loss::kUntilRestart};
  if (fate_ == known) return std::nullopt;
  return Interruption{what +
                      "goes on in the open file, which a dump can copy, "
                      "since this process cannot make a new one"};
}

absl::Status FileSink::Restart(format::Segment& first) {
  const Fate fate = file_->Inspect();  // A copy may have been under way.
  if (fate == Fate::kOverwritten && successor_ == nullptr) {
    JFRW_ASSIGN_OR_RETURN(successor_, file_->Successor());
  }
  if (fate_ != Fate::kTruncated && successor_ == nullptr) return Append(first);
  if (fate == Fate::kRemoved) file_->Truncate(0).IgnoreError();  // Frees space.
  File& file = successor_ != nullptr ? *successor_ : *file_;
  JFRW_RETURN_IF_ERROR(file.Truncate(0));
  std::unique_ptr<Sink> layout = make_layout_(file);
  JFRW_RETURN_IF_ERROR(layout->Open(first));
  if (fate == Fate::kMoved) layout_->Finish(/*sync=*/true).IgnoreError();
  layout_ = std::move(layout);
  if (successor_ != nullptr) file_ = std::move(successor_);
  fate_ = Fate::kIntact;
  return absl::OkStatus();
}

}  // namespace jfrw::internal
