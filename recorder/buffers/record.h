// The format of buffered events: 64-bit words that a producer can store without
// encoding anything. Never written to a file.
//
//   thread record: header, thread. Names the thread of the events after it.
//   event record:  header, start, [duration], values..., [context], [stack]
//
// A scalar value is one word. Any other is a word with its size in bytes, or
// kNullValue, or kHandleBit and a handle; then its bytes, padded to a word.
// The size of an array, a struct or a constant also has kCompoundBit. Its bytes
// are a count or a distinguishing id, then its values.
#ifndef JFRW_RECORDER_BUFFERS_RECORD_H_
#define JFRW_RECORDER_BUFFERS_RECORD_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "jfr_format/event_type.h"
#include "recorder/types.h"

namespace jfrw {
class FieldValue;
}

namespace jfrw::internal {

enum class StackForm : uint16_t { kNone, kFrames, kTruncatedFrames, kHandle };

struct RecordHeader {
  uint16_t words;  // Of the whole record.
  uint16_t type;   // An EventGate::index, or kThreadRecord.
  uint16_t repeat = 1;
  StackForm stack = StackForm::kNone;
};

inline constexpr uint16_t kThreadRecord = 0xFFFF;
inline constexpr uint64_t kHandleBit = uint64_t{1} << 63;
inline constexpr uint64_t kNullValue = kHandleBit;  // The handle 0.
inline constexpr uint64_t kCompoundBit = uint64_t{1} << 62;

// The top half of a handle tells whose it is.
enum class HandleKind : uint8_t { kString, kStack, kRetainedStack };
constexpr uint32_t HandleTag(uint32_t recorder_serial, HandleKind kind) {
  return (3 * recorder_serial + static_cast<uint32_t>(kind)) & 0x7FFFFFFF;
}
constexpr bool IsHandleOf(uint32_t tag, uint64_t handle) {
  return handle == 0 || handle >> 32 == tag;
}

// The handle of a registered value has a rough measure of its size, above an
// index that no memory limit lets reach these bits.
inline constexpr uint64_t kSizeClassMask = uint64_t{15} << 28;
constexpr uint64_t SizeClassBits(size_t bytes) {
  return std::min<uint64_t>(std::bit_width(bytes == 0 ? 0 : bytes - 1), 15)
         << 28;
}
// At least the size of a registered string, and less than twice that.
constexpr size_t BytesBehind(uint64_t handle) {
  return size_t{1} << ((handle & kSizeClassMask) >> 28);
}

constexpr size_t WordsFor(size_t bytes) { return (bytes + 7) / 8; }

constexpr bool IsScalar(FieldKind kind) {
  return kind != FieldKind::kString && kind != FieldKind::kClass &&
         kind != FieldKind::kThread && kind != FieldKind::kStruct &&
         kind != FieldKind::kConstant;
}

constexpr bool IsReal(FieldKind kind) {
  return kind == FieldKind::kFloat || kind == FieldKind::kDouble;
}

// The words that fit a field.
struct ScalarRange {
  constexpr bool Holds(uint64_t word) const { return word - least <= span; }

  uint64_t least = 0;
  uint64_t span = UINT64_MAX;
};

constexpr ScalarRange RangeOf(FieldKind kind) {
  switch (kind) {
    case FieldKind::kInt8:
      return {static_cast<uint64_t>(INT8_MIN), UINT8_MAX};
    case FieldKind::kInt16:
      return {static_cast<uint64_t>(INT16_MIN), UINT16_MAX};
    case FieldKind::kInt32:
      return {static_cast<uint64_t>(INT32_MIN), UINT32_MAX};
    case FieldKind::kUint8:
      return {0, UINT8_MAX};
    case FieldKind::kUint16:
    case FieldKind::kChar:
      return {0, UINT16_MAX};
    case FieldKind::kUint32:
      return {0, UINT32_MAX};
    case FieldKind::kThreadState:
      return {1, 2};
    default:
      return {};
  }
}

inline constexpr char kOutOfRange[] = "the number is out of the field's range";
inline constexpr char kForeignHandle[] =
    "the handle is of another kind or another recorder";

// A field's value, before it is written to a record. Floating-point values are
// the bits of a double; a thread is a `const Thread*` in `data`.
struct Value {
  static Value Text(std::string_view text) noexcept {
    return {text.size(), text.data()};
  }
  static Value CString(const char* text) noexcept {
    return text == nullptr ? Value{kNullValue} : Text(text);
  }
  static Value Registered(StringHandle handle) noexcept {
    return {kHandleBit | handle.value};
  }

  uint64_t word = 0;
  const void* data = nullptr;
};

// The values of an event, in either form.
struct EventValues {
  // One for each of EventGate::value_kinds.
  EventValues(const Value* values) noexcept
      : typed(values) {}  // NOLINT(google-explicit-constructor)
  // A list that ValuePacker has checked and measured.
  EventValues(const FieldValue& list, size_t list_words) noexcept
      : fields(&list), words(list_words) {}

  const Value* typed = nullptr;
  const FieldValue* fields = nullptr;
  size_t words = 0;
};

// A thread's bytes are this, its name and its group. Equal identities have
// equal bytes.
struct PackedThread {
  int64_t id;
  int64_t os_id;
  uint16_t name_size;
  uint16_t group_size;
  uint32_t is_virtual;
};

// The reverse of that packing; the result points into `bytes`.
Thread UnpackThread(std::string_view bytes);

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_RECORD_H_
