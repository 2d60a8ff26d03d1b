#ifndef JFRW_RECORDER_WRITER_EVENT_ENCODER_H_
#define JFRW_RECORDER_WRITER_EVENT_ENCODER_H_

#include <cstdint>

#include "jfr_format/encoding.h"
#include "recorder/catalog.h"
#include "recorder/writer/constants.h"
#include "recorder/writer/value_encoder.h"

namespace jfrw::internal {

// A thread record, and its constant pool id, which is looked up on first use.
struct EventThread {
  const uint64_t* record;
  ConstantId id = 0;
  uint32_t chunk = 0;  // The chunk in which `id` is valid.
};

// The frames in an event record that holds some.
std::string_view FrameBytesOf(const DeclaredEvent& event,
                              const uint64_t* record);

// Adds the event in `record` to `out` once, with the start time `start`.
void EncodeEvent(const DeclaredEvent& event, const uint64_t* record,
                 int64_t start, EventThread& thread, ValueEncoder& values,
                 format::ByteBuffer& out);

// After EncodeEvent() of `record`, encodes the records up to `end` that follow
// it with the same header, until `out` has grown by `room`. Returns how many.
// It takes none unless their values are all integers.
size_t EncodeLikeEvents(const DeclaredEvent& event, const uint64_t* record,
                        const uint64_t* end, const EventThread& thread,
                        size_t room, format::ByteBuffer& out);

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_WRITER_EVENT_ENCODER_H_
