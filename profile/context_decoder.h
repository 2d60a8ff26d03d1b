#ifndef JFRW_PROFILE_CONTEXT_DECODER_H_
#define JFRW_PROFILE_CONTEXT_DECODER_H_

#include <optional>
#include <string_view>

#include "jfr_format/reader/chunk_reader.h"
#include "profile/event.h"

namespace jfrw::profile {

inline constexpr std::string_view kSpanType = "jfrw.Span";

// Reads the span that the events of one type in one chunk name.
class ContextDecoder {
 public:
  // Nothing unless `type` has a trace id and a span id.
  static std::optional<ContextDecoder> For(const format::Type& type);

  // Sets the ids and the name. False if the event is outside any span.
  bool Decode(const format::ReadValue& event, EventContext& context) const;

  // For an event of kSpanType.
  EndedSpan DecodeSpan(const format::Chunk& chunk,
                       const format::ReadValue& event) const;

 private:
  explicit ContextDecoder(const format::Type& type);

  // Indexes of fields, or -1.
  int trace_high_, trace_low_, span_, name_, parent_, duration_;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_CONTEXT_DECODER_H_
