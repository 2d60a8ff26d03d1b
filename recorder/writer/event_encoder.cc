#include "recorder/writer/event_encoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <optional>
#include <span>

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

// So that a record's size takes one byte.
constexpr size_t kMaxIntegerSlots = 11;

// A slot is the next word under `mask`, or `constant` if that is 0.
struct IntegerSlot {
  uint64_t mask;
  uint64_t constant;
};

// As ValueEncoder::PutScalar() would write it.
std::optional<IntegerSlot> AsInteger(const Slot& slot, ConstantId thread) {
  if (slot.array) return std::nullopt;
  switch (slot.kind) {
    case FieldKind::kEventThread:
      return IntegerSlot{0, thread};
    case FieldKind::kStackTrace:
      return IntegerSlot{};
    case FieldKind::kInt32:
    case FieldKind::kUint32:
      return IntegerSlot{UINT32_MAX};
    case FieldKind::kDuration:
    case FieldKind::kInt64:
    case FieldKind::kUint64:
      return IntegerSlot{UINT64_MAX};
    default:
      return std::nullopt;
  }
}

// As PutVarint(), for values whose high bits seldom change.
class TimeVarints {
 public:
  char* Put(char* out, uint64_t time) {
    if (time >> kLowBits == high_bits_) {
      const uint64_t bytes = high_bytes_ | (time & 0x7f) |
                             (time & 0x3f80) << 1 | (time & 0x1fc000) << 2;
      std::memcpy(out, &bytes, sizeof bytes);
      return out + size_;
    }
    char* const end = PutVarint(out, time);
    if (const size_t size = end - out; size > 3 && size <= sizeof high_bytes_) {
      high_bits_ = time >> kLowBits;
      std::memcpy(&high_bytes_, out, sizeof high_bytes_);
      high_bytes_ &= ~uint64_t{0x7f7f7f};
      size_ = size;
    }
    return end;
  }

 private:
  static constexpr int kLowBits = 21;  // The first three bytes.
  uint64_t high_bits_ = UINT64_MAX;
  uint64_t high_bytes_ = 0;
  size_t size_ = 0;
};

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

[[gnu::flatten]] size_t EncodeLikeEvents(const DeclaredEvent& event,
                                         const uint64_t* record,
                                         const uint64_t* end,
                                         const EventThread& thread, size_t room,
                                         format::ByteBuffer& out) {
  const uint64_t first = *record;
  const auto header = std::bit_cast<RecordHeader>(first);
  const size_t slots = event.slots.size();
  if (header.stack != StackForm::kNone || header.repeat != 1 ||
      event.context_size != nullptr || slots > kMaxIntegerSlots) {
    return 0;
  }
  std::array<IntegerSlot, kMaxIntegerSlots> plan;
  for (size_t i = 0; i < slots; ++i) {
    const std::optional<IntegerSlot> slot =
        AsInteger(event.slots[i], thread.id);
    if (!slot) return 0;
    plan[i] = *slot;
  }
  const uint64_t type = format::kFirstEventType + event.gate.index;
  // More than these records can need, so that `out` grows no further.
  room = std::min<size_t>(room, (end - record) * 16);
  char* at = out.Reserve(room + 0x80);
  const char* const full = at + room;
  size_t count = 0;
  TimeVarints times;
  for (record += header.words; record != end && *record == first && at < full;
       record += header.words, ++count) {
    __builtin_prefetch(record + 64);  // Another processor wrote it.
    char* const begin = at;
    at = times.Put(PutVarint(at + 1, type), record[1]);
    const uint64_t* in = record + 2;
    for (const IntegerSlot& slot : std::span(plan).first(slots))
      at = PutVarint(at, slot.mask != 0 ? *in++ & slot.mask : slot.constant);
    *begin = static_cast<char>(at - begin);
  }
  out.Advance(at);
  return count;
}

}  // namespace jfrw::internal
