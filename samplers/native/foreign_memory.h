#ifndef JFRW_SAMPLERS_NATIVE_FOREIGN_MEMORY_H_
#define JFRW_SAMPLERS_NATIVE_FOREIGN_MEMORY_H_

#include <sys/types.h>
#include <ucontext.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "samplers/readable.h"

namespace jfrw::native {

// The value of a register of another thread that no callee has saved. Whatever
// a rule adds to it, it is no address.
inline constexpr uintptr_t kUnknownRegister = 0xDEAD'0000'0000'0001;

// Copies memory by process_vm_readv(), or through a pipe where that fails.
// False if any of it cannot be read. Async-signal-safe.
bool CopyMemory(void* to, uintptr_t from, size_t size) noexcept;

// What one walk of another thread reads. That thread may wake and unmap its
// stack, its libraries or its generated code, so the kernel makes every copy
// and no read can fault. It is not for a signal handler.
class ForeignMemory {
 public:
  static constexpr size_t kMostKept = 16 << 10;

  // `thread` is the kernel's id of the thread. Null if 100 KiB cannot be
  // allocated.
  static std::unique_ptr<ForeignMemory> Create(pid_t thread) noexcept;
  ForeignMemory(const ForeignMemory&) = delete;
  ForeignMemory& operator=(const ForeignMemory&) = delete;
  ~ForeignMemory();

  // False if any of it cannot be read.
  bool Copy(void* to, uintptr_t from, size_t size) noexcept;

  // A copy that lasts until kMostKept more bytes have been kept, or null.
  const char* Keep(uintptr_t address, size_t size) noexcept;

  // An aligned word of the stack, from a cache of pages.
  bool ReadWord(uintptr_t address, uintptr_t& word) noexcept {
    const char* const page = PageIn(stack_, address, /*count=*/2);
    if (page == nullptr) return false;
    std::memcpy(&word, page + address % internal::kPageBytes, sizeof word);
    return true;
  }

  // The page of code or tables that holds `address`, or null. It is valid until
  // the next call.
  const char* PageOf(uintptr_t address) noexcept {
    return PageIn(other_, address, /*count=*/1);
  }

  // Forgets those pages if they were read for another module, which may have
  // had the same addresses.
  void EnterModule(uint32_t id) noexcept {
    if (std::exchange(module_, id) != id) std::ranges::fill(other_.numbers, 0);
  }

  // The first has the registers of the signal frame at `address`, or is null.
  // The second has only those two, and kUnknownRegister in the rest. Each call
  // replaces what the last gave.
  const ucontext_t* ReadContext(uintptr_t address) noexcept;
  const ucontext_t& MakeContext(uintptr_t pc, uintptr_t sp) noexcept;

  // Rises whenever something cannot be read.
  int failures() const { return failures_; }

 private:
  struct Pages {
    static constexpr size_t kCount = 8;
    uintptr_t numbers[kCount] = {};  // Then one bit: whether it is readable.
    char bytes[kCount][internal::kPageBytes];
  };

  explicit ForeignMemory(pid_t thread) noexcept;

  const char* PageIn(Pages& pages, uintptr_t address, size_t count) noexcept;
  // How many bytes were copied. They end at a page's boundary, or are all.
  size_t CopyStart(void* to, uintptr_t from, size_t size) noexcept;

  const pid_t thread_;
  const bool is_filtered_;  // By seccomp.
  int file_ = -1;           // Its `mem` in /proc, if `is_filtered_`.
  int failures_ = 0;
  uint32_t module_ = 0;
  size_t kept_end_ = 0;
  ucontext_t context_;
  Pages stack_;
  Pages other_;
  alignas(8) char kept_[2 * kMostKept];
};

// The `size` bytes at `address`: in place if `foreign` is null, and else as
// ForeignMemory::Keep() gives them.
inline const char* View(ForeignMemory* foreign, uintptr_t address,
                        size_t size) noexcept {
  return foreign != nullptr ? foreign->Keep(address, size)
                            : reinterpret_cast<const char*>(address);
}

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_FOREIGN_MEMORY_H_
