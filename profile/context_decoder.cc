#include "profile/context_decoder.h"

#include "jfr_format/context_fields.h"
#include "jfr_format/utf8.h"
#include "profile/wall_clock.h"

namespace jfrw::profile {
ContextDecoder::ContextDecoder(const format::Type& type)
    : trace_high_(type.IndexOf(format::kTraceIdHighField)),
      trace_low_(type.IndexOf(format::kTraceIdLowField)),
      span_(type.IndexOf(format::kSpanIdField)),
      name_(type.IndexOf(type.name == kSpanType ? "name"
                                                : format::kSpanNameField)),
      parent_(type.IndexOf("parentSpanId")),
      duration_(type.IndexOf("duration")) {}

std::optional<ContextDecoder> ContextDecoder::For(const format::Type& type) {
  const ContextDecoder decoder(type);
  if (decoder.span_ < 0 || decoder.trace_low_ < 0) return std::nullopt;
  return decoder;
}

bool ContextDecoder::Decode(const format::ReadValue& event,
                            EventContext& context) const {
  context.trace.high = event.At(trace_high_).Int();
  context.trace.low = event.At(trace_low_).Int();
  context.span_id = event.At(span_).Int();
  context.name = format::CutUtf8(event.At(name_).Text(), kSpanNameBytes);
  return context.span_id != 0 || !context.trace.empty() ||
         !context.name.empty();
}

EndedSpan ContextDecoder::DecodeSpan(const format::Chunk& chunk,
                                     const format::ReadValue& event) const {
  EndedSpan span;
  Decode(event, span);
  const WallClock clock(chunk.time());
  span.begin = clock.TimeOf(event.At(0).Int());
  span.end = clock.After(span.begin, event.At(duration_).Int());
  span.parent_id = event.At(parent_).Int();
  return span;
}

}  // namespace jfrw::profile
