#include "tools/cli/push/places.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace jfrw::cli {
namespace {

using internal::Descriptor;
using internal::Quote;
using internal::SystemError;

constexpr std::string_view kFirstLine = "jfrw push 1";
constexpr size_t kMaxBytes = size_t{64} << 20;

}  // namespace

absl::StatusOr<Places> Places::Open(const std::string& folder,
                                    std::string_view identity) {
  Places places;
  places.stem_ = absl::StrFormat(
      "%s/.push-%08x", folder,
      crc32_z(0, reinterpret_cast<const Bytef*>(identity.data()),
              identity.size()));
  JFRW_RETURN_IF_ERROR(places.Lock());
  JFRW_RETURN_IF_ERROR(places.Load());
  JFRW_RETURN_IF_ERROR(places.Save());
  return places;
}

// Also after the folder was removed and made again.
absl::Status Places::Lock() {
  if (struct stat held{};
      lock_.valid() && fstat(lock_.get(), &held) == 0 && held.st_nlink > 0)
    return absl::OkStatus();
  JFRW_ASSIGN_OR_RETURN(
      Descriptor lock,
      Descriptor::Open(stem_ + ".lock", O_RDWR | O_CREAT | O_NOFOLLOW));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return absl::AlreadyExistsError(
        "another jfrw push is sending this repository to this URL and service");
  }
  lock_ = std::move(lock);
  return absl::OkStatus();
}

absl::Status Places::Load() {
  const std::string path = stem_ + ".state";
  if (access(path.c_str(), F_OK) != 0) return absl::OkStatus();
  JFRW_ASSIGN_OR_RETURN(const std::string text,
                        internal::ReadFileStart(path, kMaxBytes));
  const std::vector<std::string_view> lines =
      absl::StrSplit(text, absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  bool is_valid = !lines.empty() && lines[0] == kFirstLine;
  for (size_t i = 1; is_valid && i < lines.size(); ++i) {
    const std::vector<std::string> words =
        absl::StrSplit(lines[i], ' ', absl::SkipEmpty());
    Place& place = by_run_[words[0]];
    is_valid = words.size() == 9 && absl::SimpleAtoi(words[1], &place.serial) &&
               absl::SimpleAtoi(words[2], &place.begin) &&
               absl::SimpleAtoi(words[3], &place.end) &&
               absl::SimpleAtoi(words[4], &place.progress.samples) &&
               absl::SimpleAtoi(words[5], &place.progress.last_millis) &&
               absl::SimpleAtoi(words[6], &place.progress.halvings) &&
               absl::SimpleAtoi(words[7], &place.progress.lane) &&
               absl::SimpleAtob(words[8], &place.has_ended);
  }
  if (is_valid) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat(Quote(path),
                   " is damaged, or from a later jfrw; remove it to send the "
                   "whole repository again"));
}

bool Places::Add(const std::string& run) {
  if (by_run_.contains(run)) return false;
  // The lane whose latest run started first, since that has most likely ended.
  std::array<std::string_view, Progress::kLanes> latest;
  for (const auto& [each, place] : by_run_)
    latest[place.progress.lane & (Progress::kLanes - 1)] = each;
  by_run_[run].progress.lane =
      static_cast<int>(std::ranges::min_element(latest) - latest.begin());
  return true;
}

absl::Status Places::Save() {
  JFRW_RETURN_IF_ERROR(Lock());
  std::string text = absl::StrCat(kFirstLine, "\n");
  for (const auto& [run, place] : by_run_) {
    absl::StrAppendFormat(
        &text, "%s %d %d %d %d %d %d %d %d\n", run, place.serial, place.begin,
        place.end, place.progress.samples, place.progress.last_millis,
        place.progress.halvings, place.progress.lane, place.has_ended ? 1 : 0);
  }
  const std::string path = stem_ + ".state";
  const std::string temporary = stem_ + ".new";
  unlink(temporary.c_str());
  JFRW_ASSIGN_OR_RETURN(
      const Descriptor file,
      Descriptor::Open(temporary, O_WRONLY | O_CREAT | O_EXCL));
  errno = ENOSPC;  // For a short write.
  if (write(file.get(), text.data(), text.size()) != std::ssize(text) ||
      fdatasync(file.get()) != 0 ||
      rename(temporary.c_str(), path.c_str()) != 0) {
    const int error = errno;
    return SystemError("cannot write " + Quote(path), error);
  }
  return absl::OkStatus();
}

}  // namespace jfrw::cli
