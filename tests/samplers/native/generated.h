// Generated code whose frames are known.
#ifndef JFRW_TESTS_SAMPLERS_NATIVE_GENERATED_H_
#define JFRW_TESTS_SAMPLERS_NATIVE_GENERATED_H_

#include <sys/mman.h>

#include <cstddef>
#include <cstring>
#include <stdexcept>
#include <string_view>

#if defined(__x86_64__)
#include "tests/samplers/native/generated_x86_64.h"  // IWYU pragma: export
#else
#include "tests/samplers/native/generated_aarch64.h"  // IWYU pragma: export
#endif

namespace jfrw::test {

// A copy of some code, in no module.
class Generated {
 public:
  explicit Generated(std::string_view code)
      : start_(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
        size_(code.size()) {
    if (start_ == MAP_FAILED) throw std::runtime_error("cannot map code");
    std::memcpy(start_, code.data(), code.size());
    auto* const first = static_cast<char*>(start_);
    __builtin___clear_cache(first, first + size_);
  }
  Generated(const Generated&) = delete;
  Generated& operator=(const Generated&) = delete;
  ~Generated() { munmap(start_, kBytes); }

  void* start() const { return start_; }
  size_t size() const { return size_; }

 private:
  static constexpr size_t kBytes = 16 << 10;
  void* const start_;
  const size_t size_;
};

// Calls the first function, which calls the second, and so on.
[[gnu::noipa]] inline void CallChain(void* const* chain) {
  reinterpret_cast<void (*)(void* const*)>(chain[0])(chain + 1);
  asm volatile("");  // No tail call.
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SAMPLERS_NATIVE_GENERATED_H_
