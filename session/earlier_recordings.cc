#include "session/earlier_recordings.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <memory>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "clocks/posix_clock.h"
#include "recorder/sinks/file.h"
#include "recorder/sinks/first_chunk.h"

namespace jfrw::session {
namespace {

using std::chrono::nanoseconds;

constexpr char kAsideTag[] = ".old-";

std::string AsidePath(const std::string& path, uint64_t number) {
  return internal::WithTag(path, absl::StrCat(kAsideTag, number));
}

// The files that are named like earlier recordings of `path`, by number.
std::map<uint64_t, std::string> ListAside(const std::string& path) {
  const std::string folder = internal::FolderOf(path);
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()),
                                                    closedir);
  std::map<uint64_t, std::string> found;
  if (entries == nullptr) return found;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread uses the DIR.
  while (const dirent* const entry = readdir(entries.get())) {
    std::string_view name = entry->d_name;
    const size_t tag = name.rfind(kAsideTag);
    if (tag == std::string_view::npos) continue;
    name.remove_prefix(tag + std::size(kAsideTag) - 1);
    uint64_t number = 0;
    if (absl::SimpleAtoi(name.substr(0, name.find('.')), &number) &&
        AsidePath(path, number) == folder + entry->d_name) {
      found[number] = folder + entry->d_name;
    }
  }
  return found;
}

}  // namespace

std::string NextAsidePath(const std::string& path) {
  const auto earlier = ListAside(path);
  uint64_t number = earlier.empty() ? 1 : earlier.rbegin()->first + 1;
  // A folder that cannot be listed may still hold some.
  for (struct stat file{}; lstat(AsidePath(path, number).c_str(), &file) == 0;)
    ++number;
  return AsidePath(path, number);
}

void PruneEarlierRecordings(const std::string& path) {
  std::vector<std::string> paths;
  std::vector<EarlierRecording> recordings;
  for (const auto& [number, each] : ListAside(path)) {
    struct stat file{};
    if (lstat(each.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) continue;
    const auto first = internal::TimeOfFirstChunk(each);
    if (!first || first->start_nanos <= 0) continue;
    paths.push_back(each);
    // A file grows by whole pages, and is trimmed only when it is finished.
    recordings.push_back(
        {.length =
             nanoseconds(internal::ToNanos(file.st_mtim) - first->start_nanos),
         .cut_short = file.st_size % internal::kPageSize == 0});
  }
  const std::vector<bool> keep = WorthKeeping(recordings);
  for (size_t i = 0; i < paths.size(); ++i) {
    if (!keep[i]) unlink(paths[i].c_str());
  }
}

std::vector<bool> WorthKeeping(std::span<const EarlierRecording> recordings) {
  constexpr size_t kLatestKept = 3;
  std::vector<bool> keep(recordings.size());
  // Below this, lengths differ only by how busy the machine was.
  nanoseconds longest_later = std::chrono::milliseconds(100);
  bool has_first_crash = false;
  for (size_t i = recordings.size(); i-- > 0;) {
    const bool is_latest = recordings.size() - i <= kLatestKept;
    const bool is_first_crash = !is_latest && !has_first_crash &&
                                recordings[i].cut_short &&
                                (i == 0 || !recordings[i - 1].cut_short);
    has_first_crash = has_first_crash || is_first_crash;
    keep[i] =
        is_latest || is_first_crash || recordings[i].length / 4 > longest_later;
    longest_later = std::max(longest_later, recordings[i].length);
  }
  return keep;
}

}  // namespace jfrw::session
