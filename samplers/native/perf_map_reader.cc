#include "samplers/native/perf_map_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <ranges>
#include <utility>

#include "base/descriptor_thread.h"
#include "base/keep_errno.h"
#include "base/libc.h"
#include "base/process_start.h"
#include "clocks/posix_clock.h"
#include "samplers/native/unwinder.h"

namespace jfrw::native {

namespace {

// A frame's detail has a size or a line's offset, a 16-bit tag and this flag.
constexpr int kOffsetBits = 36;
constexpr uint64_t kLargestFile = (uint64_t{1} << kOffsetBits) - 1;
constexpr uint64_t kIsLine = uint64_t{1} << 54;

constexpr size_t kLongestLine = kMaxSymbolBytes + 64;  // The rest is cut.

uint64_t Detail(uint64_t offset, uint16_t tag) {
  return kNativeFrame | kInPerfMap | uint64_t{tag} << kOffsetBits | offset;
}

// Anyone can put a file in /tmp. Root's may be from before a setuid().
PerfMapReader::Version VersionOf(const struct stat& file) {
  if (!S_ISREG(file.st_mode) || file.st_nlink != 1 ||
      (file.st_uid != 0 && file.st_uid != geteuid()) ||
      static_cast<uint64_t>(file.st_size) > kLargestFile) {
    return {};
  }
  const uint64_t facts[] = {
      file.st_ino, static_cast<uint64_t>(file.st_size),
      static_cast<uint64_t>(internal::ToNanos(file.st_mtim))};
  return {facts[1], Fingerprint::Hash(reinterpret_cast<const char*>(facts),
                                      sizeof facts) |
                        1};
}

std::string ReadAt(int fd, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  const ssize_t got = TEMP_FAILURE_RETRY(
      pread(fd, bytes.data(), size, static_cast<off_t>(offset)));
  bytes.resize(std::max<ssize_t>(got, 0));
  return bytes;
}

size_t HashOfTail(int fd, uint64_t end) {
  const uint64_t size = std::min<uint64_t>(end, 4096);
  return size == 0 ? 0 : std::hash<std::string>()(ReadAt(fd, end - size, size));
}

// Takes a number and the blanks after it.
template <typename T>
bool TakeHex(std::string_view& text, T& value) {
  if (text.starts_with("0x")) text.remove_prefix(2);
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), value, 16);
  const size_t digits = end - text.data();
  const size_t next = text.find_first_not_of(" \t", digits);
  if (error != std::errc() || next == digits || next == std::string_view::npos)
    return false;
  text.remove_prefix(next);
  return true;
}

}  // namespace

std::optional<PerfMapReader::Line> PerfMapReader::Parse(std::string_view text) {
  Line line{};
  text = text.substr(0, std::min(text.find('\n'), kLongestLine));
  if (text.ends_with('\r')) text.remove_suffix(1);
  if (!TakeHex(text, line.start) || !TakeHex(text, line.size) ||
      line.start == 0 || line.start + line.size <= line.start) {
    return std::nullopt;
  }
  line.name = text;
  return line;
}

PerfMapReader::PerfMapReader(std::string path, int64_t not_before)
    : path_(std::move(path)) {
  if (CurrentVersion().size == 0) return;
  internal::WithOwnDescriptors([&] {
    SkipIfOlder(not_before);
    return absl::OkStatus();
  }).IgnoreError();
}

void PerfMapReader::SkipIfOlder(int64_t not_before) {
  if (const auto start = internal::ProcessStart(); start.ok()) {
    // Files are dated by the coarse clock.
    const int64_t now = internal::ReadNanos(CLOCK_REALTIME_COARSE);
    const int64_t age = internal::ReadNanos(CLOCK_BOOTTIME) - start->count();
    not_before = std::max(not_before, now - age);
  }
  struct stat status{};
  const internal::Descriptor file = Open(status);
  if (!file.valid() || internal::ToNanos(status.st_mtim) >= not_before) return;
  read_ = scanned_ = status.st_size;
  tail_ = HashOfTail(file.get(), scanned_);
}

internal::Descriptor PerfMapReader::Open(struct stat& status) const {
  auto file = internal::Descriptor::Open(
      path_, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  if (!file.ok() || fstat(file->get(), &status) != 0 ||
      VersionOf(status).size == 0) {
    return internal::Descriptor();
  }
  return *std::move(file);
}

PerfMapReader::Version PerfMapReader::CurrentVersion() const noexcept {
  const internal::KeepErrno keep_errno;
  struct stat status{};
  return lstat(path_.c_str(), &status) == 0 ? VersionOf(status) : Version();
}

std::optional<Frame> PerfMapReader::FrameAt(uintptr_t pc,
                                            Version version) const noexcept {
  if (version.size == 0) return std::nullopt;
  if (stamp_.load() == version.stamp) {
    const auto found = lines_.Find(pc);
    const uint16_t generation = generation_.load();
    if (stamp_.load() == version.stamp) {
      if (!found) return std::nullopt;
      return Frame{found->code.start,
                   kIsLine | Detail(found->code.id, generation)};
    }
  }
  return Frame{pc, Detail(version.size, version.stamp >> 48)};
}

void PerfMapReader::Forget() {
  stamp_.store(0);
  while (lines_.RemoveOverlap(0, UINTPTR_MAX)) {
  }
  ++generation_;
  replaced_.clear();
  read_ = scanned_ = tail_ = 0;
}

void PerfMapReader::Add(const Line& line, uint64_t offset) {
  constexpr size_t kMaxReplaced = 4096;
  while (const auto old =
             lines_.RemoveOverlap(line.start, line.start + line.size)) {
    replaced_.push_back({*old, offset});
    if (replaced_.size() > kMaxReplaced) replaced_.pop_front();
  }
  // If there is no room, the code has no name.
  lines_.Add({line.start, line.size, offset}).IgnoreError();
}

void PerfMapReader::ReadUpTo(int fd, uint64_t size) {
  if (size <= scanned_) return;
  stamp_.store(0);
  while (scanned_ < size) {
    const uint64_t base = scanned_;
    const std::string piece =
        ReadAt(fd, base, std::min<uint64_t>(size - base, 64 << 10));
    if (piece.empty()) break;
    for (size_t end = piece.find('\n'); end != std::string::npos;
         end = piece.find('\n', end + 1)) {
      const std::string earlier =
          read_ < base ? ReadAt(fd, read_, kLongestLine) : "";
      if (const auto line = Parse(
              read_ < base ? std::string_view(earlier)
                           : std::string_view(piece).substr(read_ - base)))
        Add(*line, read_);
      read_ = base + end + 1;
    }
    scanned_ += piece.size();
  }
  tail_ = HashOfTail(fd, scanned_);
}

std::optional<CodeMap::Code> PerfMapReader::FindAsOf(uintptr_t pc,
                                                     uint64_t size) const {
  const auto found = lines_.Find(pc);
  if (found && found->code.id < size) return found->code;
  for (const auto& [code, by] : std::views::reverse(replaced_)) {
    if (by < size) break;
    if (code.id < size && pc - code.start < code.size) return code;
  }
  return std::nullopt;
}

std::string PerfMapReader::NameOf(Frame frame) {
  struct stat status{};
  const internal::Descriptor file = Open(status);
  if (!file.valid()) return "";
  if (HashOfTail(file.get(), scanned_) != tail_) Forget();
  uint64_t offset = frame.detail & kLargestFile;
  uintptr_t start = frame.id;
  if ((frame.detail & kIsLine) == 0) {
    const Version version = VersionOf(status);
    // The frame is from a file that has since been truncated.
    if (offset > version.size) return "";
    ReadUpTo(file.get(), offset);
    if (scanned_ == version.size) stamp_.store(version.stamp);
    const auto code = FindAsOf(frame.id, offset);
    if (!code) return "";
    offset = code->id;
    start = code->start;
  } else if (static_cast<uint16_t>(frame.detail >> kOffsetBits) !=
             generation_.load()) {
    return "";
  }
  const std::string text = ReadAt(file.get(), offset, kLongestLine);
  const std::optional<Line> line = Parse(text);
  if (!line || line->start != start) return "";
  std::string name(line->name);
  // A control character could drive the terminal of whoever prints the name.
  std::ranges::replace_if(
      name, [](uint8_t each) { return each < ' ' || each == 0x7F; }, '?');
  return name;
}

}  // namespace jfrw::native
