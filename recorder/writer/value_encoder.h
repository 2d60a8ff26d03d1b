#ifndef JFRW_RECORDER_WRITER_VALUE_ENCODER_H_
#define JFRW_RECORDER_WRITER_VALUE_ENCODER_H_

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "jfr_format/encoding.h"
#include "recorder/buffers/record.h"
#include "recorder/buffers/value_layout.h"
#include "recorder/handle_store.h"
#include "recorder/writer/constants.h"
#include "recorder/writer/tick_map.h"

namespace jfrw::internal {

// Takes a value that has bytes off the front of a record. Empty for a handle.
inline std::string_view TakeBytes(const uint64_t*& in) {
  const uint64_t word = *in++;
  if (word >= kHandleBit) return {};
  const std::string_view bytes(reinterpret_cast<const char*>(in),
                               word & ~kCompoundBit);
  in += WordsFor(bytes.size());
  return bytes;
}

// Turns the values of records into those of a file, and adds the constants that
// they use to the chunk. The writer only.
class ValueEncoder {
 public:
  ValueEncoder(Constants& constants, const Handles& handles,
               const TickMap& ticks);

  // Takes the value off the front of `in`.
  void Encode(const Slot& slot, const uint64_t*& in, format::ByteBuffer& out);

  // For one scalar. Writes at most kMaxVarintSize bytes, and returns their end.
  char* PutScalar(const Slot& slot, uint64_t word, char* out) const {
    if (!ticks_.is_identity) [[unlikely]]
      word = InFileTicks(slot, word);
    switch (slot.kind) {
      case FieldKind::kBool:
        *out = word != 0 ? 1 : 0;
        return out + 1;
      case FieldKind::kInt8:
      case FieldKind::kUint8:
        *out = static_cast<char>(word);
        return out + 1;
      case FieldKind::kFloat:
        return format::PutBigEndian(
            out, std::bit_cast<uint32_t>(
                     static_cast<float>(std::bit_cast<double>(word))));
      case FieldKind::kDouble:
        return format::PutBigEndian(out, word);
      // Readers misparse a narrow number that is extended by its sign.
      case FieldKind::kThreadState:
        return format::PutVarint(out, static_cast<uint8_t>(word));
      case FieldKind::kInt16:
      case FieldKind::kUint16:
      case FieldKind::kChar:
        return format::PutVarint(out, static_cast<uint16_t>(word));
      case FieldKind::kInt32:
      case FieldKind::kUint32:
        return format::PutVarint(out, static_cast<uint32_t>(word));
      default:
        return format::PutVarint(out, word);
    }
  }

  Constants& constants() { return constants_; }
  const TickMap& ticks() const { return ticks_; }

 private:
  uint64_t InFileTicks(const Slot& slot, uint64_t word) const;
  void EncodeOne(const Slot& slot, const uint64_t*& in,
                 format::ByteBuffer& out);
  void EncodeString(const uint64_t*& in, format::ByteBuffer& out);
  std::optional<std::string_view> TakeText(const uint64_t*& in) const;
  ConstantId TakeTextConstant(const Slot& slot, const uint64_t*& in);
  ConstantId TakeConstant(const ValueLayout& type, const uint64_t*& in);
  ConstantId RegisteredConstant(uint64_t type_id, uint64_t handle);
  template <typename AddFields>
  ConstantId Intern(Constants::EntryHeader header, AddFields add_fields);

  Constants& constants_;
  const Handles& handles_;
  const TickMap& ticks_;
  format::ByteBuffer
      entries_;  // Of the constants being encoded, outermost first.
  // For `registered_chunk_`. Paid for by the reservations of the handles.
  absl::flat_hash_map<uint64_t, ConstantId> registered_;
  uint32_t registered_chunk_ = 0;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_WRITER_VALUE_ENCODER_H_
