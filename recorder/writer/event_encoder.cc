#include "recorder/writer/event_encoder.h"

#include <bit>

#include "jfr_format/type_ids.h"

namespace jfrw::internal {
namespace {

using format::PutVarint;

std::string_view BytesBetween(const uint64_t* begin, const uint64_t* end) {
  return {reinterpret_cast<const char*>(begin),
          static_cast<size_t>(end - begin) * 8};
}

ConstantId StackOf(const DeclaredEvent& event, const uint64_t* record,
                   Constants& constants) {
  const auto header = std::bit_cast<RecordHeader>(*record);
  if (header.stack == StackForm::kNone) return 0;
  if (header.stack == StackForm::kHandle) {
    return constants.RegisteredStack(record[header.words - 1]);
  }
  return constants.Stack(FrameBytesOf(event, record),
                         header.stack == StackForm::kTruncatedFrames);
}

ConstantId IdOf(EventThread& thread, Constants& constants) {
  if (thread.chunk != constants.chunk()) {
    const uint64_t* value = thread.record + 1;
    thread.id = constants.Thread(TakeBytes(value));
    thread.chunk = constants.chunk();
  }
  return thread.id;
}

}  // namespace

// The stack follows the values, wherever its field stands among them.
std::string_view FrameBytesOf(const DeclaredEvent& event,
                              const uint64_t* record) {
  const uint64_t* in = record + (event.gate.timed ? 3 : 2);
  for (const FieldKind kind : event.value_kinds) {
    if (IsScalar(kind)) {
      ++in;
    } else {
      TakeBytes(in);
    }
  }
  return BytesBetween(in, record + std::bit_cast<RecordHeader>(*record).words);
}

void EncodeEvent(const DeclaredEvent& event, const uint64_t* record,
                 int64_t start, EventThread& thread, ValueEncoder& values,
                 format::ByteBuffer& out) {
  const size_t room = (event.slots.size() + 1) * format::kMaxVarintSize;
  const size_t begin =
      out.BeginRecord(format::kFirstEventType + event.gate.index);
  char* end = PutVarint(out.Reserve(room), values.ticks().Time(start));
  const uint64_t* in = record + 2;
  size_t context_begin = 0;
  for (const Slot& slot : event.slots) {
    if (&slot == event.context_size) [[unlikely]] {
      out.Advance(end);
      context_begin = out.size();
    }
    if (slot.kind == FieldKind::kEventThread) {
      end = PutVarint(end, IdOf(thread, values.constants()));
    } else if (slot.kind == FieldKind::kStackTrace) {
      end = PutVarint(end, StackOf(event, record, values.constants()));
    } else if (IsScalar(slot.kind) && !slot.array) {
      end = values.PutScalar(slot, *in++, end);
    } else {
      out.Advance(end);
      values.Encode(slot, in, out);
      end = out.Reserve(room);
    }
  }
  out.Advance(end);
  if (context_begin != 0)
    out.SetByte(context_begin, out.size() - context_begin);
  out.EndRecord(begin);
}

}  // namespace jfrw::internal
