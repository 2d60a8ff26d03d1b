#include "profile/context_decoder.h"

#include <algorithm>
#include <cstdint>

#include "jfr_format/context_fields.h"
#include "jfr_format/utf8.h"

namespace jfrw::profile {
namespace {

int64_t Clamped(__int128_t value, int64_t least) {
  return static_cast<int64_t>(std::clamp<__int128_t>(value, least, INT64_MAX));
}

}  // namespace

ContextDecoder::ContextDecoder(const format::Type& type,
                               std::string_view extent_field)
    : trace_high_(type.IndexOf(format::kTraceIdHighField)),
      trace_low_(type.IndexOf(format::kTraceIdLowField)),
      span_(type.IndexOf(format::kSpanIdField)),
      name_(type.IndexOf(type.name == kSpanType ? "name"
                                                : format::kSpanNameField)),
      parent_(type.IndexOf("parentSpanId")),
      extent_(extent_field.empty() ? -1 : type.IndexOf(extent_field)) {}

std::optional<ContextDecoder> ContextDecoder::For(
    const format::Type& type, std::string_view extent_field) {
  const ContextDecoder decoder(type, extent_field);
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

void ContextDecoder::DecodeTimes(const format::Chunk& chunk,
                                 const format::ReadValue& event,
                                 EventContext& context) const {
  const format::ChunkTime& clock = chunk.time();
  const int64_t ticks =
      Clamped(__int128_t{event.At(0).Int()} - clock.start_ticks, INT64_MIN);
  context.begin =
      Clamped(__int128_t{clock.start_nanos} + chunk.ToNanos(ticks), 0);
  const int64_t extent =
      extent_ < 0 ? 0 : chunk.ToNanos(event.At(extent_).Int());
  context.end = Clamped(__int128_t{context.begin} + extent, context.begin);
}

EndedSpan ContextDecoder::DecodeSpan(const format::Chunk& chunk,
                                     const format::ReadValue& event) const {
  EndedSpan span;
  Decode(event, span);
  DecodeTimes(chunk, event, span);
  span.parent_id = event.At(parent_).Int();
  return span;
}

}  // namespace jfrw::profile
