// What event types mean to a cut.
#ifndef JFRW_PROFILE_REWRITE_EVENT_ROLES_H_
#define JFRW_PROFILE_REWRITE_EVENT_ROLES_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "jfr_format/reader/chunk_reader.h"
#include "profile/rewrite/time_map.h"

namespace jfrw::rewrite {

inline constexpr std::string_view kActiveSetting = "jdk.ActiveSetting";

// The types whose events describe the process or the recording, and not a
// moment in it. Each is one bit; any other type is 0.
using Descriptions = uint64_t;
Descriptions DescriptionBit(std::string_view type);

// Whether readers need the events of `type` to weigh or to trust the others:
// settings, the clock and reports of loss.
bool IsBookkeeping(std::string_view type);

// The fields of an event that stands for evenly spaced samples, the first at
// its start and the last `timeSpan` later.
struct BatchFields {
  static std::optional<BatchFields> Of(const format::Type& type);

  int samples;
  int time_span;
};

// Reads when the events of one type begin and end, in their chunk's ticks.
class EventTimes {
 public:
  explicit EventTimes(const format::Type& type);

  // Empty if the type has no start time.
  TimeRange operator()(const format::ReadValue& event) const {
    if (!has_start_) return {};
    format::ByteReader in(event.encoded());
    const auto start = static_cast<int64_t>(in.Varint());
    const int64_t duration = has_duration_ ? static_cast<int64_t>(in.Varint())
                             : batch_      ? event.At(batch_->time_span).Int()
                                           : 0;
    return {start,
            duration <= 0 ? start : Saturated(__int128_t{start} + duration)};
  }

  const std::optional<BatchFields>& batch() const { return batch_; }

 private:
  bool has_start_;
  bool has_duration_;
  std::optional<BatchFields> batch_;
};

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_EVENT_ROLES_H_
