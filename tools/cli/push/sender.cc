#include "tools/cli/push/sender.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "profile/time_bound.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using Kind = Uploader::Answer::Kind;

// A server that finds this too large takes nothing.
constexpr size_t kSmallestUploadBytes = size_t{8} << 10;

// Of a series' profiles that start in the same millisecond, Pyroscope's queries
// keep one. So each upload starts after the one before, and one that is sent
// again starts when it did.
profile::Period TimeAfter(int64_t last_millis, profile::Period time) {
  constexpr int64_t kMilli = 1'000'000;
  constexpr int64_t kMostMillisMoved = 30'000;
  int64_t millis = time.begin / kMilli;
  if (millis <= last_millis && last_millis - kMostMillisMoved < millis)
    millis = last_millis + 1;
  return {millis * kMilli, std::max(time.end, (millis + 1) * kMilli)};
}

}  // namespace

absl::StatusOr<size_t> Sender::SendSome(const UploadSource& source) {
  for (;;) {
    JFRW_ASSIGN_OR_RETURN(const Upload upload,
                          protocol_.Encode(source, upload_bytes_));
    JFRW_ASSIGN_OR_RETURN(const Uploader::Answer answer,
                          uploader_.Send(upload));
    if (answer.kind == Kind::kTooLarge) {
      const size_t size = std::min(upload.size, upload_bytes_);
      const bool can_split = upload.samples > 1 && size > kSmallestUploadBytes;
      upload_bytes_ = can_split ? size / 2 : kUploadBytes;
      if (can_split) continue;
    }
    profile::Weight weight;
    for (const Samples::Sample& sample :
         std::span(source.batch.samples).subspan(source.first, upload.samples))
      weight += sample.weight;
    if (answer.kind == Kind::kAccepted) {
      ++totals_.uploads;
      totals_.sent += weight.count;
    } else {
      totals_.refused += weight.count;
      Say(absl::StrCat(
          "the server refused ", weight.count, " samples of ",
          source.batch.view->name, " from ",
          profile::FormatTime(source.time.begin, absl::LocalTimeZone()), ": ",
          answer.reason));
    }
    return upload.samples;
  }
}

absl::Status Sender::Send(const Samples& samples, Progress& progress,
                          absl::FunctionRef<void()> on_progress) {
  uint64_t before = 0;  // The samples of earlier batches.
  for (const Samples::Batch& batch : samples.batches()) {
    if (!protocol_.Carries(*batch.view)) {
      if (views_left_out_.insert(batch.view->name).second) {
        Say(absl::StrCat("leaving out the view ", batch.view->name,
                         ", which only --format otlp can carry"));
      }
      continue;
    }
    while (progress.samples < before + batch.samples.size()) {
      const profile::Period time = TimeAfter(progress.last_millis, batch.time);
      JFRW_ASSIGN_OR_RETURN(const size_t count,
                            SendSome({samples.profile(), batch,
                                      progress.samples - before, time}));
      progress = {progress.samples + count, time.begin / 1'000'000};
      on_progress();
    }
    before += batch.samples.size();
  }
  return absl::OkStatus();
}

}  // namespace jfrw::cli
