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

// Pyroscope's defaults are 4 MiB for a profile, and 2 MB for a burst.
constexpr size_t kUploadBytes = size_t{768} << 10;
constexpr int64_t kMilli = 1'000'000;
// A server that finds this too large takes nothing.
constexpr size_t kSmallestUploadBytes = size_t{8} << 10;

size_t UploadBytes(const Progress& progress) {
  constexpr uint32_t kMostHalvings = 16;
  return kUploadBytes >> std::min(progress.halvings, kMostHalvings);
}

// Of a series' profiles that start in the same millisecond, Pyroscope's queries
// keep one. So each upload starts after the one before, and one that is sent
// again starts when it did.
profile::Period TimeAfter(const Progress& progress, profile::Period time) {
  const int64_t last_millis = progress.last_millis;
  constexpr int64_t kMostMillisMoved = 30'000;
  int64_t millis = time.begin / kMilli;
  if (millis <= last_millis && last_millis - kMostMillisMoved < millis)
    millis = last_millis + 1;
  if (progress.lane >= 0)
    millis += (progress.lane - millis) & (Progress::kLanes - 1);
  return {millis * kMilli, std::max(time.end, (millis + 1) * kMilli)};
}

}  // namespace

absl::Status Sender::SendSome(const profile::Profile& profile,
                              const Samples::Batch& batch, size_t first,
                              Progress& progress) {
  const profile::Period time = TimeAfter(progress, batch.time);
  JFRW_ASSIGN_OR_RETURN(
      const Upload upload,
      protocol_.Encode({profile, batch, first, time}, UploadBytes(progress)));
  JFRW_ASSIGN_OR_RETURN(const Uploader::Answer answer, uploader_.Send(upload));
  if (answer.kind == Kind::kTooLarge) {
    const size_t size = std::min(upload.size, UploadBytes(progress));
    if (upload.samples > 1 && size > kSmallestUploadBytes) {
      while (UploadBytes(progress) > size / 2) ++progress.halvings;
      return absl::OkStatus();
    }
    progress.halvings = 0;
  }
  progress.samples += upload.samples;
  progress.last_millis = time.begin / kMilli;
  profile::Weight weight;
  for (const Samples::Sample& sample :
       std::span(batch.samples).subspan(first, upload.samples))
    weight += sample.weight;
  if (answer.kind == Kind::kAccepted) {
    ++totals_.uploads;
    totals_.sent += weight.count;
  } else {
    totals_.refused += weight.count;
    Say(absl::StrCat("the server refused ", weight.count, " samples of ",
                     batch.view->name, " from ",
                     profile::FormatTime(time.begin, absl::LocalTimeZone()),
                     ": ", answer.reason));
  }
  return absl::OkStatus();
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
      JFRW_RETURN_IF_ERROR(SendSome(samples.profile(), batch,
                                    progress.samples - before, progress));
      on_progress();
    }
    before += batch.samples.size();
  }
  return absl::OkStatus();
}

}  // namespace jfrw::cli
