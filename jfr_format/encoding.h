// The primitive encodings of a JFR file.
#ifndef JFRW_JFR_FORMAT_ENCODING_H_
#define JFRW_JFR_FORMAT_ENCODING_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

namespace jfrw::format {

static_assert(std::endian::native == std::endian::little);

inline constexpr size_t kMaxVarintSize = 9;

enum class StringTag : uint8_t { kNull, kEmpty, kPooled, kUtf8 };

// Writes `value` in exactly `width` bytes, which must be enough for it, so
// that it can be replaced in place. Returns the end.
inline char* PutPaddedVarint(char* out, uint64_t value, size_t width) {
  for (size_t i = 1; i < width; ++i, value >>= 7) {
    *out++ = static_cast<char>(value | 0x80);
  }
  *out++ = static_cast<char>(value);  // A ninth byte holds 8 bits.
  return out;
}

inline size_t VarintSize(uint64_t value) {
  // Up to 56 bits, 9 / 64 rounds as 1 / 7 does, and is quicker.
  return value >> 56 != 0
             ? kMaxVarintSize
             : 1 + 9 * static_cast<size_t>(std::bit_width(value | 1)) / 64;
}

// Writes the shortest form and returns its end. May overwrite kMaxVarintSize
// bytes, whatever the value.
inline char* PutVarint(char* out, uint64_t value) {
  if (value < 0x80) {
    *out = static_cast<char>(value);
    return out + 1;
  }
  if (value < 0x4000) return PutPaddedVarint(out, value, 2);
  if (value < 0x200000) return PutPaddedVarint(out, value, 3);
  if (value >> 56 != 0) return PutPaddedVarint(out, value, kMaxVarintSize);
  // Spread 56 bits over 8 bytes, so that the length costs no branch.
  const size_t size = VarintSize(value);
  uint64_t bits = (value & 0x0fffffff) | (value >> 28 << 32);
  bits = (bits & 0x00003fff00003fff) | (bits & 0x0fffc0000fffc000) << 2;
  bits = (bits & 0x007f007f007f007f) | (bits & 0x3f803f803f803f80) << 1;
  bits |= uint64_t{0x8080808080808080} >> (72 - 8 * size);
  std::memcpy(out, &bits, sizeof bits);
  return out + size;
}

// An `int` is its 32-bit pattern: readers misparse a sign-extended one.
inline char* PutInt(char* out, int32_t value) {
  return PutVarint(out, static_cast<uint32_t>(value));
}

template <typename Unsigned>
char* PutBigEndian(char* out, Unsigned value) {
  for (size_t i = sizeof value; i-- > 0;) {
    *out++ = static_cast<char>(value >> (8 * i));
  }
  return out;
}

// A growing buffer of encoded values.
class ByteBuffer {
 public:
  // Returns the end of the contents, with room for `count` more bytes. Hand
  // the new end to Advance().
  char* Reserve(size_t count) {
    if (capacity_ - size_ < count) Grow(count);
    return data_.get() + size_;
  }
  void Advance(const char* end) { size_ = end - data_.get(); }

  void AddByte(uint8_t value) {
    *Reserve(1) = static_cast<char>(value);
    ++size_;
  }
  void AddBool(bool value) { AddByte(value ? 1 : 0); }
  void AddVarint(uint64_t value) {
    Advance(PutVarint(Reserve(kMaxVarintSize), value));
  }
  void AddInt(int32_t value) {
    Advance(PutInt(Reserve(kMaxVarintSize), value));
  }
  void AddBytes(std::string_view bytes);
  void SetByte(size_t at, uint8_t value) {
    data_[at] = static_cast<char>(value);
  }

  // Takes any bytes: they are converted as by ToValidUtf8().
  void AddString(std::string_view text);
  void AddNullString() { AddTag(StringTag::kNull); }
  void AddPooledString(uint64_t id) {
    AddTag(StringTag::kPooled);
    AddVarint(id);
  }

  // A record is its own size, its type and a payload. Add the payload between
  // these calls, and give EndRecord() what BeginRecord() returned.
  size_t BeginRecord(uint64_t type_id) {
    const size_t start = size_;
    Advance(PutVarint(Reserve(1 + kMaxVarintSize) + 1, type_id));
    return start;
  }
  void EndRecord(size_t start) {
    if (size_ - start < 0x80) {
      data_[start] = static_cast<char>(size_ - start);
    } else {
      EndLongRecord(start);
    }
  }

  std::string_view view() const { return {data_.get(), size_}; }
  size_t size() const { return size_; }
  void Clear() { size_ = 0; }

 private:
  void AddTag(StringTag tag) { AddByte(static_cast<uint8_t>(tag)); }
  void Grow(size_t count);
  void EndLongRecord(size_t start);

  std::unique_ptr<char[]> data_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_ENCODING_H_
