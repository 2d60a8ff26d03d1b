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

// Consumes a value that has bytes. Empty for null.
std::string_view TakeBytes(const uint64_t*& in) {
  const uint64_t size = *in++;
  if (size >= kHandleBit) return {};
  const auto* const bytes = reinterpret_cast<const char*>(in);
  in += WordsFor(size);
  return {bytes, size};
}

ConstantId TakeThread(const uint64_t*& in, Constants& constants) {
  const std::string_view packed = TakeBytes(in);
  return packed.empty() ? 0 : constants.Thread(packed);
}

void TakeString(const uint64_t*& in, Constants& constants,
                format::ByteBuffer& out) {
  if (*in < kHandleBit) return out.AddString(TakeBytes(in));
  const uint64_t handle = *in++ - kHandleBit;
  const ConstantId id = handle == 0 ? 0 : constants.RegisteredString(handle);
  if (id == 0) return out.AddNullString();
  out.AddPooledString(id);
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
    thread.id = TakeThread(value, constants);
    thread.chunk = constants.chunk();
  }
  return thread.id;
}

uint64_t InFileTicks(const Field& field, uint64_t value, const TickMap& ticks) {
  if (ticks.is_identity) [[likely]]
    return value;
  if (field.unit == Unit::kTickTime)
    return ticks.Time(static_cast<int64_t>(value));
  const bool is_span =
      field.kind == FieldKind::kDuration || field.unit == Unit::kTicks;
  return is_span ? ticks.Span(static_cast<int64_t>(value)) : value;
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
                 int64_t start, const TickMap& ticks, EventThread& thread,
                 Constants& constants, format::ByteBuffer& out) {
  const size_t room = (event.type.fields.size() + 1) * format::kMaxVarintSize;
  const size_t begin =
      out.BeginRecord(format::kFirstEventType + event.gate.index);
  char* end = PutVarint(out.Reserve(room), ticks.Time(start));
  const uint64_t* in = record + 2;
  for (const Field& field : event.type.fields) {
    switch (field.kind) {
      case FieldKind::kDuration:
      case FieldKind::kInt64:
      case FieldKind::kUint64:
        end = PutVarint(end, InFileTicks(field, *in++, ticks));
        break;
      case FieldKind::kInt32:
        end = format::PutInt(
            end, static_cast<int32_t>(InFileTicks(field, *in++, ticks)));
        break;
      case FieldKind::kBool:
        *end++ = *in++ != 0 ? 1 : 0;
        break;
      case FieldKind::kFloat:
        end = format::PutBigEndian(
            end, std::bit_cast<uint32_t>(
                     static_cast<float>(std::bit_cast<double>(*in++))));
        break;
      case FieldKind::kDouble:
        end = format::PutBigEndian(end, *in++);
        break;
      case FieldKind::kThreadState:
        end = PutVarint(end, static_cast<uint8_t>(*in++));
        break;
      case FieldKind::kString:
        out.Advance(end);
        TakeString(in, constants, out);
        end = out.Reserve(room);
        break;
      case FieldKind::kClass:
        end = PutVarint(end, constants.Class(TakeBytes(in)));
        break;
      case FieldKind::kThread:
        end = PutVarint(end, TakeThread(in, constants));
        break;
      case FieldKind::kEventThread:
        end = PutVarint(end, IdOf(thread, constants));
        break;
      case FieldKind::kStackTrace:
        end = PutVarint(end, StackOf(event, record, constants));
        break;
    }
  }
  out.Advance(end);
  out.EndRecord(begin);
}

}  // namespace jfrw::internal
