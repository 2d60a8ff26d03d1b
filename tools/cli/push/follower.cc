#include "tools/cli/push/follower.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/status.h"
#include "tools/cli/push/release_memory.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using internal::Quote;

constexpr absl::Duration kPollPeriod = absl::Seconds(1);
constexpr absl::Duration kOpenChunkPeriod = absl::Seconds(15);
// After SIGTERM, for a recorder that got it at the same time to finish.
constexpr absl::Duration kRecorderGrace = absl::Seconds(3);
// A folder that is unmounted for a while must not be sent again.
constexpr size_t kDeletedRunsKept = 100;
constexpr size_t kMaxSaid = 1000;
constexpr int kMaxReadsAfterErrors = 300;  // Some minutes of polls.

// "jfrw-DATE-TIME.NANOS-TID-SERIAL", then the extensions.
std::optional<std::pair<std::string_view, uint64_t>> ParseName(
    std::string_view name) {
  constexpr size_t kSerialDigits = 10;
  constexpr std::string_view kPrefix = "jfrw-";
  absl::ConsumeSuffix(&name, ".zst");
  if (!absl::ConsumeSuffix(&name, ".jfr")) return std::nullopt;
  absl::ConsumeSuffix(&name, ".open");
  const size_t dash = name.rfind('-');
  uint64_t serial = 0;
  if (!name.starts_with(kPrefix) || std::ranges::count(name, '-') != 4 ||
      name.find_first_not_of("0123456789-.", kPrefix.size()) != name.npos ||
      name.size() != dash + 1 + kSerialDigits ||
      !absl::SimpleAtoi(name.substr(dash + 1), &serial))
    return std::nullopt;
  return std::pair(name.substr(0, dash), serial);
}

// A writer holds its open chunk's lock.
bool HasWriter(int file) {
  if (flock(file, LOCK_SH | LOCK_NB) != 0) return true;
  flock(file, LOCK_UN);
  return false;
}

int64_t ModifiedNanos(const struct stat& file) {
  return absl::ToUnixNanos(absl::TimeFromTimespec(file.st_mtim));
}

}  // namespace

void Follower::SayOnce(const std::string& message) {
  if (said_.size() >= kMaxSaid) said_.clear();
  if (said_.insert(message).second) Say(message);
}

void Follower::Save() {
  const absl::Status saved = places_->Save();
  if (!saved.ok())
    SayOnce(absl::StrCat(saved.message(), "; a restart may send data again"));
}

std::optional<Follower::Listing> Follower::List() {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(
      opendir(options_.repository.c_str()), closedir);
  if (folder == nullptr) {
    const int error = errno;
    has_unread_file_ = error != ENOENT;
    SayOnce(std::string(internal::SystemError(
                            "waiting for " + Quote(options_.repository), error)
                            .message()));
    return std::nullopt;
  }
  Listing listing;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is ours alone.
  while (const dirent* const entry = readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (const auto parts = ParseName(name)) {
      listing[std::string(parts->first)].insert(parts->second);
    } else if (name.ends_with(".jfr") || name.ends_with(".jfr.zst")) {
      SayOnce(
          "leaving out the recordings that are not chunks of a jfrw "
          "repository; push each of those by its name");
    }
  }
  return listing;
}

absl::Status Follower::OpenPlaces() {
  std::string folder = options_.repository;
  std::string identity = options_.destination;
  if (!options_.state_folder.empty()) {
    folder = options_.state_folder;
    if (const int error = internal::MakeFolders(folder))
      return internal::SystemError("cannot create " + Quote(folder), error);
    std::error_code unknown;
    identity += std::filesystem::canonical(options_.repository, unknown);
  }
  absl::StatusOr<Places> places = Places::Open(folder, identity);
  if (places.ok()) {
    places_ = *std::move(places);
    return absl::OkStatus();
  }
  if (!absl::IsAlreadyExists(places.status()) &&
      !absl::IsDataLoss(places.status())) {
    return absl::FailedPreconditionError(
        absl::StrCat(places.status().message(),
                     "; name a folder that push may write with --state"));
  }
  return places.status();
}

void Follower::AddPlaces(const Listing& listing) {
  bool has_added = false;
  for (const auto& [run, serials] : listing) has_added |= places_->Add(run);
  if (has_added) Save();
}

void Follower::NoteRuns() {
  if (!places_) return;
  if (const std::optional<Listing> listing = List()) AddPlaces(*listing);
}

// Leaves `current` without a slicer if there is no such file.
absl::Status Follower::Open(const std::string& run, uint64_t serial,
                            Current& current) {
  const std::string stem =
      absl::StrFormat("%s/%s-%010d", options_.repository, run, serial);
  // In the order of the renaming.
  for (const char* const state : {".open", ""}) {
    for (const std::string_view type : {".jfr", ".jfr.zst"}) {
      const std::string path = absl::StrCat(stem, state, type);
      constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
      // The recorder watches access times to find the JDK's EventStream.
      int file = open(path.c_str(), kFlags | O_NOATIME);
      if (file < 0 && errno == EPERM) file = open(path.c_str(), kFlags);
      if (file < 0) {
        const int error = errno;
        if (error == ENOENT) continue;
        return internal::SystemError("cannot open " + Quote(path), error);
      }
      current.slicer = std::make_unique<ChunkSlicer>(internal::Descriptor(file),
                                                     type != ".jfr");
      current.open_path = absl::StrCat(stem, ".open", type);
      return absl::OkStatus();
    }
  }
  return absl::OkStatus();
}

// The result is about sending, and `reading` about the file.
absl::Status Follower::SendSlices(Place& place, ChunkSlicer& slicer,
                                  absl::Status& reading) {
  for (reading = slicer.Refresh(); reading.ok();) {
    if (shutdown_.IsOver()) return absl::CancelledError("stopped");
    auto slice = slicer.Next(place.begin, place.end);
    reading = slice.status();
    if (!slice.ok() || !*slice) break;
    const uint64_t end = (*slice)->end;
    const absl::StatusOr<Samples> samples =
        Samples::OfSlice(std::move((*slice)->chunk), sender_.layout());
    reading = samples.status();
    if (!samples.ok()) break;
    // Saved first, so that after a kill the same uploads are made again.
    place.end = end;
    place.has_ended = false;
    Save();
    JFRW_RETURN_IF_ERROR(
        sender_.Send(*samples, place.progress, [this] { Save(); }));
    place.begin = std::exchange(place.end, 0);
    place.progress.samples = 0;
  }
  return absl::OkStatus();
}

// Returns whether the place has moved on to the next file.
absl::StatusOr<bool> Follower::SendFile(const std::string& run, Place& place,
                                        Current& current, bool is_eager) {
  // In this order, and before reading: a writer renames, and then unlocks.
  const bool has_writer = HasWriter(current.slicer->descriptor());
  struct stat file{};
  const bool is_open = stat(current.open_path.c_str(), &file) == 0;
  const bool is_live = is_open && has_writer;
  has_live_run_ |= is_live;
  // Where locks do not reach us, a live chunk looks like a killed writer's. So
  // an open chunk is never passed for good.
  const bool waits =
      (is_live || place.has_ended) && !is_eager && Uptime() < current.next_read;
  if (is_open && (waits || ModifiedNanos(file) == current.orphan_version)) {
    if (!is_live) current.slicer = nullptr;
    return false;
  }
  current.next_read = Uptime() + kOpenChunkPeriod;
  absl::Status reading;
  JFRW_RETURN_IF_ERROR(SendSlices(place, *current.slicer, reading));
  const bool is_final = current.slicer->is_final();
  if (reading.ok() && !is_open && !current.slicer->is_at_end())
    reading = absl::DataLossError("damaged before its last record");
  if (!is_live || !reading.ok()) current.slicer = nullptr;
  // A read can overlap a flush or the chunk's end, and a disk's error can pass.
  const int most_reads = absl::IsDataLoss(reading) ? 2 : kMaxReadsAfterErrors;
  if (!reading.ok() && (is_live || ++current.failed_reads < most_reads)) {
    if (!is_live && !absl::IsDataLoss(reading))
      SayOnce(absl::StrCat("chunk ", place.serial, " of ", run, " is ",
                           reading.message(), "; trying again"));
    has_unread_file_ = true;
    return false;
  }
  if (!reading.ok()) {
    ++lost_chunks_;
    Say(absl::StrCat("the rest of chunk ", place.serial, " of ", run,
                     " was not sent, since it is ", reading.message()));
  }
  if (!is_open) {
    place.MoveToFile(place.serial + 1);
    place.has_ended = is_final;
    current = {.next_read = current.next_read};
  } else if (!is_live) {
    place.has_ended = true;
    current.orphan_version = ModifiedNanos(file);
  }
  Save();
  has_read_ = true;
  return !is_open;
}

absl::Status Follower::SendRun(const std::string& run,
                               const std::set<uint64_t>& serials,
                               bool is_eager) {
  Place& place = places_->by_run()[run];
  Current& current = current_[run];
  for (;;) {
    const auto next = serials.lower_bound(place.serial);
    if (current.slicer == nullptr) {
      if (next == serials.end()) return absl::OkStatus();
      // Even if it is not listed: a listing can miss a file that is renamed.
      if (const absl::Status opened = Open(run, place.serial, current);
          !opened.ok()) {
        has_unread_file_ = true;
        SayOnce(std::string(opened.message()));
        return absl::OkStatus();
      }
    }
    if (current.slicer != nullptr) {
      JFRW_ASSIGN_OR_RETURN(const bool is_done,
                            SendFile(run, place, current, is_eager));
      if (!is_done) return absl::OkStatus();
      continue;
    }
    const uint64_t resume = std::max(*next, place.serial + 1);
    const uint64_t count = resume - place.serial;
    lost_chunks_ += count;
    Say(absl::StrCat(count, count == 1 ? " chunk of " : " chunks of ", run,
                     ", from number ", place.serial,
                     count == 1 ? ", was deleted before all of it was sent"
                                : ", were deleted before they were sent"));
    place.MoveToFile(resume);
    current.failed_reads = 0;
    Save();
  }
}

void Follower::ForgetDeletedRuns(const Listing& listing) {
  std::map<std::string, Place>& places = places_->by_run();
  for (auto entry = places.begin(); entry != places.end();) {
    auto& [run, place] = *entry;
    if (listing.contains(run) || current_[run].slicer != nullptr) {
      ++entry;
      continue;
    }
    current_.erase(run);
    if (!std::exchange(place.has_ended, true)) {
      ++lost_chunks_;
      Say(absl::StrCat(run,
                       " was deleted before its end was seen; what it had ",
                       "from chunk ", place.serial, " on was not all sent"));
      Save();
    }
    entry = places.size() > listing.size() + kDeletedRunsKept
                ? places.erase(entry)
                : std::next(entry);
  }
}

// If `is_eager`, open chunks are read whether or not they are due.
absl::Status Follower::Pass(bool is_eager) {
  has_live_run_ = has_unread_file_ = false;
  std::optional<Listing> listing = List();
  if (!listing) return absl::OkStatus();
  if (!places_) JFRW_RETURN_IF_ERROR(OpenPlaces());
  // A file that we hold can be finished after it is deleted.
  for (const auto& [run, current] : current_) {
    if (current.slicer != nullptr) listing->try_emplace(run);
  }
  ForgetDeletedRuns(*listing);
  AddPlaces(*listing);
  for (const auto& [run, serials] : *listing)
    JFRW_RETURN_IF_ERROR(SendRun(run, serials, is_eager));
  return absl::OkStatus();
}

absl::Status Follower::CatchUp() {
  constexpr int kTries = 3;  // A read can overlap a flush.
  for (int tries = 0; tries < kTries; ++tries) {
    JFRW_RETURN_IF_ERROR(Pass(/*is_eager=*/true));
    if (!has_unread_file_) return absl::OkStatus();
    shutdown_.Sleep(absl::Milliseconds(100));
  }
  return absl::UnavailableError("some of the repository could not be read");
}

absl::Status Follower::Follow() {
  ReleaseMemory();
  while (!shutdown_.Elapsed()) {
    JFRW_RETURN_IF_ERROR(Pass(/*is_eager=*/false));
    if (std::exchange(has_read_, false)) ReleaseMemory();
    if (!shutdown_.Elapsed()) shutdown_.Sleep(kPollPeriod);
  }
  JFRW_RETURN_IF_ERROR(CatchUp());
  if (!has_live_run_) return absl::OkStatus();
  while (has_live_run_ && shutdown_.Elapsed() < kRecorderGrace) {
    shutdown_.Sleep(absl::Milliseconds(100));
    JFRW_RETURN_IF_ERROR(Pass(/*is_eager=*/false));
  }
  return shutdown_.IsOver() ? absl::OkStatus() : CatchUp();
}

}  // namespace jfrw::cli
