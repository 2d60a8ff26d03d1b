#ifndef JFRW_PROFILE_REWRITE_OPTIONS_H_
#define JFRW_PROFILE_REWRITE_OPTIONS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/rewrite/time_map.h"

namespace jfrw::rewrite {
// The string fields of one event, valid during the call that lends it.
class EventStrings {
 public:
  // Empty if the field is null, missing or not a string.
  virtual std::string_view Get(std::string_view field) const = 0;

 protected:
  ~EventStrings() = default;
};

struct Options {
  // Whether to write the events of `type` from the input with this index. It
  // is asked for each type, not for each event. Unset keeps all.
  std::function<bool(size_t input, std::string_view type)> keep_type;

  // Which events to write of a type that is kept. It is asked for each type in
  // each chunk. If it or its result is unset, all are.
  using EventTest = std::function<bool(const format::ReadValue& event)>;
  std::function<EventTest(const format::Type& type)> keep_events;

  // Is called before `keep_events` is asked about a chunk.
  std::function<void(const format::Chunk&)> start_chunk;

  // The text to write in place of a string field of an event, or nullopt to
  // keep it. `event` has the original texts. The old text is written only if
  // something else that is kept has it too.
  std::function<std::optional<std::string>(
      std::string_view type, std::string_view field, const EventStrings& event)>
      replace_text;

  // Keeps the events that overlap it, whole, but of a batch of wall-clock
  // samples only those in it. The events that describe the recording are kept
  // too, and moved into it.
  TimeRange range = TimeRange::All();

  // Replaces bytes that the output has been given, at an offset from its first.
  // With it, a chunk's events need not wait in memory for its header.
  std::function<absl::Status(uint64_t offset, std::string_view bytes)>
      overwrite;
};

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_OPTIONS_H_
