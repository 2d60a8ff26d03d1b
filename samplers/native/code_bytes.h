#ifndef JFRW_SAMPLERS_NATIVE_CODE_BYTES_H_
#define JFRW_SAMPLERS_NATIVE_CODE_BYTES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "samplers/native/foreign_memory.h"
#include "samplers/readable.h"

namespace jfrw::native {

// Reads code that may be unmapped, with one system call for each new page. Use
// one for no longer than a walk. Async-signal-safe.
template <uint8_t kFiller>
class CodeBytes {
 public:
  CodeBytes() = default;
  // For another thread's code, unless `foreign` is null.
  explicit CodeBytes(ForeignMemory* foreign) : foreign_(foreign) {}

  // Bytes that cannot be read are kFiller.
  [[gnu::no_sanitize_address, gnu::no_sanitize_thread]] void Copy(
      uintptr_t from, std::span<uint8_t> to) {
    if (foreign_ != nullptr) return CopyForeign(from, to);
    using Bytes [[gnu::aligned(1), gnu::may_alias]] = uint64_t;
    size_t i = 0;
    // Volatile, because a sanitizer would check a call of memcpy().
    if (from % internal::kPageBytes + to.size() <= internal::kPageBytes &&
        IsReadable(from)) {
      for (; i + 8 <= to.size(); i += 8) {
        const uint64_t word = *reinterpret_cast<volatile Bytes*>(from + i);
        std::memcpy(&to[i], &word, sizeof word);
      }
    }
    for (; i < to.size(); ++i) {
      to[i] = IsReadable(from + i)
                  ? *reinterpret_cast<volatile uint8_t*>(from + i)
                  : kFiller;
    }
  }

 private:
  [[gnu::noinline]] void CopyForeign(uintptr_t from, std::span<uint8_t> to) {
    while (!to.empty()) {
      const size_t offset = from % internal::kPageBytes;
      const size_t size = std::min(to.size(), internal::kPageBytes - offset);
      if (const char* const page = foreign_->PageOf(from)) {
        std::memcpy(to.data(), page + offset, size);
      } else {
        std::memset(to.data(), kFiller, size);
      }
      from += size;
      to = to.subspan(size);
    }
  }

  bool IsReadable(uintptr_t address) {
    const uintptr_t page = address / internal::kPageBytes;
    uintptr_t& known = pages_[page % std::size(pages_)];
    if (known >> 1 != page)
      known = page << 1 | (internal::IsReadable(address) ? 1 : 0);
    return (known & 1) != 0;
  }

  ForeignMemory* foreign_ = nullptr;
  uintptr_t pages_[4] = {};  // A page's number, then whether it is readable.
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_CODE_BYTES_H_
