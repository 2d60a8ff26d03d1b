// Generated code whose frames are known.
#ifndef JFRW_TESTS_SAMPLERS_NATIVE_GENERATED_H_
#define JFRW_TESTS_SAMPLERS_NATIVE_GENERATED_H_

#include <sys/mman.h>

#include <cstddef>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace jfrw::test {

// Each function takes a list in rdi, and calls its first entry with the rest.
#define JFRW_CALL_NEXT "mov (%rdi), %rax; add $8, %rdi; call *%rax;"

// The machine code of some assembly.
#define JFRW_ASSEMBLE(text)                                           \
  [] {                                                                \
    const char* begin = nullptr;                                      \
    const char* end = nullptr;                                        \
    asm volatile(".pushsection .rodata; 8:" text "; 9: .popsection"); \
    asm volatile("lea 8b(%%rip), %0; lea 9b(%%rip), %1"               \
                 : "=r"(begin), "=r"(end));                           \
    return std::string_view(begin, end);                              \
  }()

inline std::string_view WithFramePointer() {
  return JFRW_ASSEMBLE(
      "push %rbp; mov %rsp, %rbp; sub $32, %rsp;" JFRW_CALL_NEXT "leave; ret");
}

// It leaves its caller's frame pointer in rbp.
inline std::string_view WithoutFramePointer() {
  return JFRW_ASSEMBLE("sub $24, %rsp;" JFRW_CALL_NEXT "add $24, %rsp; ret");
}

// The same, but its way out cannot be followed.
inline std::string_view WithComputedJump() {
  return JFRW_ASSEMBLE("sub $24, %rsp;" JFRW_CALL_NEXT
                       "lea 1f(%rip), %rax; jmp *%rax; 1: add $24, %rsp; ret");
}

// A copy of some code, in no module.
class Generated {
 public:
  explicit Generated(std::string_view code)
      : start_(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
        size_(code.size()) {
    if (start_ == MAP_FAILED) throw std::runtime_error("cannot map code");
    std::memcpy(start_, code.data(), code.size());
  }
  Generated(const Generated&) = delete;
  Generated& operator=(const Generated&) = delete;
  ~Generated() { munmap(start_, kBytes); }

  void* start() const { return start_; }
  size_t size() const { return size_; }

 private:
  static constexpr size_t kBytes = 4096;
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
