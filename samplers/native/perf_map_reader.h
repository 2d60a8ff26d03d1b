#ifndef JFRW_SAMPLERS_NATIVE_PERF_MAP_READER_H_
#define JFRW_SAMPLERS_NATIVE_PERF_MAP_READER_H_

#include <sys/stat.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "recorder/types.h"
#include "samplers/native/code_map.h"

namespace jfrw::native {

// Names generated code from the perf map that this process's runtime writes.
//
// The file only grows, and a later line replaces those that it overlaps, so its
// size dates it. A handler cannot read it, but can stat() it. If all of it has
// been read, a frame is a line. Otherwise a frame is an address and that size,
// and naming it reads on to there.
class PerfMapReader {
 public:
  struct Version {
    uint64_t size = 0;   // 0 if there is no file that we trust.
    uint64_t stamp = 0;  // A hash of its identity, size and time.
  };

  // What the file holds is ignored if it was last changed before this process
  // began, or before `not_before` nanoseconds on CLOCK_REALTIME.
  PerfMapReader(std::string path, int64_t not_before);

  // These two are async-signal-safe. The first is a system call.
  Version CurrentVersion() const noexcept;
  std::optional<Frame> FrameAt(uintptr_t pc, Version version) const noexcept;

  // The line's text, or "". One caller at a time, on a DescriptorThread.
  std::string NameOf(Frame frame);

  void SetBudget(MemoryBudget* memory) noexcept { lines_.SetBudget(memory); }

  struct Line {
    uintptr_t start;
    uint32_t size;
    std::string_view name;
  };
  // "START SIZE NAME", with numbers in hexadecimal.
  static std::optional<Line> Parse(std::string_view text);

 private:
  struct Replaced {
    CodeMap::Code code;
    uint64_t by;  // The offset of the line that replaced it.
  };

  internal::Descriptor Open(struct stat& status) const;
  void SkipIfOlder(int64_t not_before);
  void Forget();
  void ReadUpTo(int fd, uint64_t size);
  void Add(const Line& line, uint64_t offset);
  std::optional<CodeMap::Code> FindAsOf(uintptr_t pc, uint64_t size) const;

  const std::string path_;
  CodeMap lines_;  // An id is the offset of a line.
  // The stamp of the version that `lines_` holds, or 0 while it changes.
  std::atomic<uint64_t> stamp_{0};
  std::atomic<uint16_t> generation_{0};  // Rises when the file starts afresh.

  uint64_t read_ = 0;     // The offset after the last whole line that was read.
  uint64_t scanned_ = 0;  // No line ends between `read_` and here.
  size_t tail_ = 0;       // A hash of the bytes just before that.
  std::deque<Replaced> replaced_;  // The latest, for frames that are older.
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_PERF_MAP_READER_H_
