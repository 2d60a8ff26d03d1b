#ifndef JFRW_RECORDER_SINKS_REPOSITORY_NAMES_H_
#define JFRW_RECORDER_SINKS_REPOSITORY_NAMES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace jfrw::internal {

// The name of a file in a repository, which sorts by time:
// jfrw-DATE-TIME.NANOS-THREAD-SERIAL[.open].jfr[.zst]
struct ChunkName {
  // The first chunk of a run that starts now.
  static ChunkName OfNewRun(bool compressed);
  static std::optional<ChunkName> Parse(std::string_view name);
  std::string Format() const;

  std::string run;        // Up to the serial number. No other run has it.
  int64_t run_nanos = 0;  // When the run started, since 1970.
  uint64_t serial = 0;
  bool is_open = false;  // The chunk has not ended.
  bool compressed = false;
};

// The names in a repository's jfrsync folder: jfrw-PID-DATE-TIME[-N].jfr
bool IsJoinedName(std::string_view name);

// The names that files have until File::Publish(): .jfrw-THREAD-NANOS.tmp
bool IsTemporaryName(std::string_view name);

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_SINKS_REPOSITORY_NAMES_H_
