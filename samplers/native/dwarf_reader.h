#ifndef JFRW_SAMPLERS_NATIVE_DWARF_READER_H_
#define JFRW_SAMPLERS_NATIVE_DWARF_READER_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace jfrw::native {

// Memory that may be read, by address.
struct Extent {
  bool Holds(uintptr_t address, size_t size = 1) const noexcept {
    return address >= begin && address <= end && size <= end - address;
  }

  uintptr_t begin = 0;
  uintptr_t end = 0;
};

// Reads DWARF's encodings within an extent. After a failure every read gives 0.
// Async-signal-safe.
class DwarfReader {
 public:
  DwarfReader(Extent extent, uintptr_t at) noexcept
      : at_(at), end_(extent.end), ok_(extent.Holds(at, 0)) {}

  bool ok() const noexcept { return ok_; }
  bool more() const noexcept { return ok_ && at_ < end_; }
  uintptr_t position() const noexcept { return at_; }
  void Fail() noexcept { ok_ = false; }

  // Skips `size` bytes, and returns a reader of just those.
  DwarfReader Take(uint64_t size) noexcept {
    ok_ = ok_ && size <= end_ - at_;
    DwarfReader part = *this;
    if (ok_) part.end_ = at_ += size;
    return part;
  }

  template <typename T>
  T Fixed() noexcept {
    T value = 0;
    const uintptr_t from = at_;
    if (Take(sizeof value).ok()) {
      std::memcpy(&value, reinterpret_cast<const void*>(from), sizeof value);
    }
    return value;
  }
  uint8_t Byte() noexcept { return Fixed<uint8_t>(); }

  uint64_t Unsigned() noexcept { return Leb128(false); }
  int64_t Signed() noexcept { return static_cast<int64_t>(Leb128(true)); }

  // A DW_EH_PE value that is absolute or relative to its own address (pcrel).
  uintptr_t Pointer(uint8_t encoding) noexcept {
    const uintptr_t base = (encoding & 0x70) == 0x10 ? at_ : 0;
    if ((encoding & 0x70) > 0x10) Fail();
    switch (encoding & 0x0F) {
      case 0x0:
      case 0x4:
      case 0xC:
        return base + Fixed<uint64_t>();
      case 0x1:
        return base + Unsigned();
      case 0x2:
        return base + Fixed<uint16_t>();
      case 0x3:
        return base + Fixed<uint32_t>();
      case 0x9:
        return base + Signed();
      case 0xA:
        return base + Fixed<int16_t>();
      case 0xB:
        return base + Fixed<int32_t>();
      default:
        Fail();
        return 0;
    }
  }

 private:
  uint64_t Leb128(bool is_signed) noexcept {
    uint64_t value = 0;
    for (int shift = 0; shift < 63; shift += 7) {
      const uint8_t byte = Byte();
      value |= uint64_t{byte & 0x7FU} << shift;
      if ((byte & 0x80) != 0) continue;
      const bool negative = is_signed && (byte & 0x40) != 0;
      return negative ? value | ~uint64_t{0} << (shift + 7) : value;
    }
    Fail();
    return 0;
  }

  uintptr_t at_;
  uintptr_t end_;
  bool ok_;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_DWARF_READER_H_
