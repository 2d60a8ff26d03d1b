// Reading the JVM's memory through pointers that may be wrong. Use all this
// only inside Guarded() (fault_guard.h). Async-signal-safe.
#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_VM_MEMORY_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_VM_MEMORY_H_

#include <cstdint>
#include <cstring>
#include <string_view>

#include "samplers/jvm/hotspot/layout.h"

namespace jfrw::jvm {

template <typename T = uintptr_t>
[[gnu::no_sanitize_address]] T Load(uintptr_t address) noexcept {
  T value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

inline intptr_t ValueOf(uintptr_t object, Layout::Integer field) noexcept {
  if (field.offset < 0) return 0;
  return field.is_u2 ? Load<uint16_t>(object + field.offset)
                     : Load<int32_t>(object + field.offset);
}

inline uintptr_t Locate(uintptr_t object,
                        const Layout::AddressRule& place) noexcept {
  return (place.base < 0 ? object : Load(object + place.base)) +
         ValueOf(object, place.section) + ValueOf(object, place.offset);
}

inline uintptr_t SymbolAt(const Layout& layout, uintptr_t pool,
                          size_t index) noexcept {
  return Load(pool + layout.pool.size + 8 * index);
}

inline std::string_view TextOf(const Layout& layout,
                               uintptr_t symbol) noexcept {
  return {reinterpret_cast<const char*>(symbol + layout.symbol.text),
          Load<uint16_t>(symbol + layout.symbol.length)};
}

// Reads UNSIGNED5 numbers, as HotSpot's class of this name does. Each of up to
// five bytes weighs 64 times the one before, and one below 192 is the last.
class CompressedReadStream {
 public:
  CompressedReadStream(uintptr_t at, uint8_t excluded_bytes) noexcept
      : at_(at), excluded_(excluded_bytes) {}

  uintptr_t position() const noexcept { return at_; }
  uint8_t Byte() noexcept { return Load<uint8_t>(at_++); }

  uint32_t Unsigned() noexcept {
    uint32_t sum = 0;
    for (int shift = 0; shift <= 24; shift += 6) {
      const uint32_t byte = Byte();
      sum += (byte - excluded_) << shift;
      if (byte < 192) break;
    }
    return sum;
  }

  int32_t Signed() noexcept {
    const uint32_t folded = Unsigned();
    return static_cast<int32_t>(folded >> 1 ^ (0 - (folded & 1)));
  }

 private:
  uintptr_t at_;
  const uint8_t excluded_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_VM_MEMORY_H_
