#ifndef JFRW_JFR_FORMAT_READER_BYTE_READER_H_
#define JFRW_JFR_FORMAT_READER_BYTE_READER_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

namespace jfrw::format {

// Thrown inside the reader, and never out of it.
struct ParseError {
  const char* at;
  const char* what;
};

// Takes JFR's encodings from the front of some bytes. Throws ParseError.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes)
      : at_(bytes.data()), end_(at_ + bytes.size()) {}

  std::string_view rest() const {
    return {at_, static_cast<size_t>(end_ - at_)};
  }
  const char* position() const { return at_; }
  [[noreturn]] void Fail(const char* what) const {
    throw ParseError{at_, what};
  }

  uint8_t Byte() { return static_cast<uint8_t>(Take(1)[0]); }

  std::string_view Take(uint64_t size) {
    if (size > rest().size()) Fail("a value runs past the end of its record");
    at_ += size;
    return {at_ - size, size};
  }

  uint64_t Varint() {
    // Decodes up to 8 bytes at once: a branch for each would dominate parsing.
    const uint64_t word = Peek();
    if (const uint64_t ends = ~word & kHighBits; ends != 0) {
      at_ += std::countr_zero(ends) / 8 + 1;
      return Compact(word & (ends ^ (ends - 1)));
    }
    uint64_t value = 0;
    for (int shift = 0; shift < 56; shift += 7) {
      const uint8_t byte = Byte();
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    return value | uint64_t{Byte()} << 56;
  }

  // Takes `count` varints, at least two, and returns the first and the last.
  // It finds their ends at once, where Varint() finds each from the one before.
  [[gnu::always_inline]] std::pair<uint64_t, uint64_t> FirstAndLast(
      size_t count) {
    if (end_ - at_ >= 24) {
      const uint32_t all_ends = EndsAt(at_) | EndsAt(at_ + 8) << 8;
      uint32_t ends = all_ends;
      for (size_t i = 2; i < count; ++i) ends &= ends - 1;
      const uint32_t last_end = ends & (ends - 1);
      // A varint's ninth byte ends it whatever its high bit.
      uint32_t long_runs = ~all_ends & (last_end ^ (last_end - 1));
      for (const int shift : {1, 2, 4}) long_runs &= long_runs >> shift;
      if (last_end != 0 && long_runs == 0) {
        const char* const first =
            std::exchange(at_, at_ + std::countr_zero(last_end) + 1);
        return {ShortVarintAt(first),
                ShortVarintAt(first + std::countr_zero(ends) + 1)};
      }
    }
    const uint64_t first = Varint();
    SkipVarints(count - 2);
    return {first, Varint()};
  }

  void SkipVarints(uint64_t count) {
    // Whole words, whose loads do not wait for one another.
    if (count > 16) {
      const char* at = at_;
      for (uint64_t word = 0; count > 8 && end_ - at >= 8; at += 8) {
        std::memcpy(&word, at, sizeof word);
        const uint64_t ends = ~word & kHighBits;
        // Eight high bits in a row may be those of a varint with nine bytes.
        if (ends == 0 || at + std::countr_zero(ends) / 8 - at_ >= 8) break;
        at_ = at + 8 - std::countl_zero(ends) / 8;
        count -= (ends >> 7) * (kHighBits >> 7) >> 56;
      }
    }
    while (count > 0) {
      const uint64_t ends = ~Peek() & kHighBits;
      if (ends == 0 || count < 8) {
        Varint();
        --count;
      } else {
        at_ += 8 - std::countl_zero(ends) / 8;
        count -= (ends >> 7) * (kHighBits >> 7) >> 56;  // Sums the bytes.
      }
    }
  }

  // Copies varints as they are, and returns their end in `out`. It may
  // overwrite nine bytes for each.
  char* CopyVarints(size_t count, char* out) {
    while (count > 0) {
      const uint64_t word = Peek();
      uint64_t ends = ~word & kHighBits;
      size_t size = 0;
      if (ends == 0) {
        const char* const start = at_;
        Varint();
        --count;
        size = at_ - start;
        std::memcpy(out, start, size);
      } else {
        for (uint64_t next = 0; --count > 0 && (next = ends & (ends - 1)) != 0;)
          ends = next;
        size = std::countr_zero(ends) / 8 + 1;
        std::memcpy(out, &word, sizeof word);
        at_ += size;
      }
      out += size;
    }
    return out;
  }

  uint64_t BigEndian(size_t size) {
    uint64_t value = 0;
    for (const char byte : Take(size))
      value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }

  // Reads a count of elements that take at least a byte each.
  size_t Count() {
    const uint64_t count = Varint();
    if (count > rest().size()) Fail("a count is larger than its record");
    return count;
  }

  // Takes one record, and returns a reader that starts at its type id.
  ByteReader Record() {
    ByteReader inside = *this;
    const uint64_t size = inside.Varint();
    if (size > rest().size() ||
        size <= static_cast<uint64_t>(inside.at_ - at_)) {
      Fail("a record's size is wrong");
    }
    inside.end_ = at_ += size;
    return inside;
  }

 private:
  static constexpr uint64_t kHighBits = 0x8080808080808080;
  static_assert(std::endian::native == std::endian::little);

  // Joins the low 7 bits of each byte.
  static uint64_t Compact(uint64_t word) {
    word = (word & 0x007F007F007F007F) | (word & 0x7F007F007F007F00) >> 1;
    word = (word & 0x00003FFF00003FFF) | (word & 0x3FFF00003FFF0000) >> 2;
    return (word & 0x0FFFFFFF) | (word & 0x0FFFFFFF00000000) >> 4;
  }

  // These read 8 bytes. The first gives a bit for each that ends a varint.
  static uint32_t EndsAt(const char* bytes) {
    uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return (~word & kHighBits) * 0x0002040810204081 >> 56;
  }
  static uint64_t ShortVarintAt(const char* bytes) {
    uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    const uint64_t ends = ~word & kHighBits;
    return Compact(word & (ends ^ (ends - 1)));
  }

  // The next 8 bytes or, if there are fewer, bytes in which no varint ends.
  uint64_t Peek() const {
    uint64_t word = kHighBits;
    if (end_ - at_ >= 8) std::memcpy(&word, at_, 8);
    return word;
  }

  const char* at_;
  const char* end_;
};

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_READER_BYTE_READER_H_
