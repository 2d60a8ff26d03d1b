#ifndef JFRW_SAMPLERS_NATIVE_CODE_READER_X86_64_H_
#define JFRW_SAMPLERS_NATIVE_CODE_READER_X86_64_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "samplers/native/foreign_memory.h"
#include "samplers/native/instruction_x86_64.h"
#include "samplers/readable.h"

namespace jfrw::native {

// Reads code that may be unmapped, with one system call for each new page. Use
// one for no longer than a walk. Async-signal-safe.
class CodeReader {
 public:
  CodeReader() = default;
  // For another thread's code, unless `foreign` is null.
  explicit CodeReader(ForeignMemory* foreign) : foreign_(foreign) {}

  // Bytes that cannot be read are `int3`.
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
                  : 0xCC;
    }
  }

  Instruction Decode(uintptr_t pc) {
    uint8_t bytes[32];  // The longest that Decode() reads.
    Copy(pc, bytes);
    return Instruction::Decode(bytes);
  }

  // Whether `address` could be a return address.
  bool FollowsCall(uintptr_t address) {
    constexpr size_t kLongest = 8;
    if (address < 16 * internal::kPageBytes || address >> 47 != 0) return false;
    uint8_t bytes[kLongest + 8] = {};
    Copy(address - kLongest, {bytes, kLongest});
    if (bytes[kLongest - 5] == 0xE8) return true;
    for (size_t size = 2; size < kLongest; ++size) {
      const uint8_t* const call = bytes + kLongest - size;
      if (call[0] == 0xFF && (call[1] >> 3 & 7) == 2 &&
          Instruction::Decode(call).size == size) {
        return true;
      }
    }
    return false;
  }

 private:
  [[gnu::noinline]] void CopyForeign(uintptr_t from, std::span<uint8_t> to) {
    while (!to.empty()) {
      const size_t offset = from % internal::kPageBytes;
      const size_t size = std::min(to.size(), internal::kPageBytes - offset);
      if (const char* const page = foreign_->PageOf(from)) {
        std::memcpy(to.data(), page + offset, size);
      } else {
        std::memset(to.data(), 0xCC, size);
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

#endif  // JFRW_SAMPLERS_NATIVE_CODE_READER_X86_64_H_
