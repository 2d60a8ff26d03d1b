// The fields that put a trace context at the end of an event.
#ifndef JFRW_JFR_FORMAT_CONTEXT_FIELDS_H_
#define JFRW_JFR_FORMAT_CONTEXT_FIELDS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "jfr_format/event_type.h"

namespace jfrw::format {

// async-profiler's converter reads an event's usual fields by position, and
// takes what follows for the next record. So the first two of these fields are
// the size and the type of a record that it skips. Whoever encodes such an
// event sets the size: the bytes from that field's first to the event's end.
// It is always under 128, and so one byte.
inline constexpr std::string_view kContextSizeField = "contextSize";
inline constexpr std::string_view kSpanIdField = "spanId";
inline constexpr std::string_view kTraceIdHighField = "traceIdHi";
inline constexpr std::string_view kTraceIdLowField = "traceIdLo";
// Grafana's parser takes only a number, which is a key into labels that are
// uploaded with the file.
inline constexpr std::string_view kSpanNameKeyField = "spanName";
inline constexpr std::string_view kSpanNameField = "spanNameText";

// In the order above, with the record's type second.
std::vector<Field> ContextFields();

// Whether events of the type called `name` get those fields.
bool TakesContext(std::string_view name);

// A hash of 35 bits, so that recordings can be merged. 0 only for no name.
constexpr uint64_t SpanNameKey(std::string_view name) noexcept {
  if (name.empty()) return 0;
  uint64_t hash = 0xCBF29CE484222325;  // FNV-1a.
  for (const char byte : name)
    hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001B3;
  return 1 + hash % ((uint64_t{1} << 35) - 1);
}

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_CONTEXT_FIELDS_H_
