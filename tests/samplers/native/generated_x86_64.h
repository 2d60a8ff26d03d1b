#ifndef JFRW_TESTS_SAMPLERS_NATIVE_GENERATED_X86_64_H_
#define JFRW_TESTS_SAMPLERS_NATIVE_GENERATED_X86_64_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "samplers/native/native_stacks.h"
#include "tests/samplers/native/assemble.h"

namespace jfrw::test {

// Each function takes a list in rdi, and calls its first entry with the rest.
#define JFRW_CALL_NEXT "mov (%rdi), %rax; add $8, %rdi; call *%rax;"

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

inline std::string_view WithFramePointerAndComputedJump() {
  return JFRW_ASSEMBLE("push %rbp; mov %rsp, %rbp;" JFRW_CALL_NEXT
                       "lea 1f(%rip), %rax; jmp *%rax; 1: leave; ret");
}

inline std::vector<UnwindRow> RowsWithFramePointer() {
  const auto ret = static_cast<uint32_t>(WithFramePointer().size() - 1);
  return {{0, 8}, {1, 16, 16}, {4, 16, 16, 1}, {ret, 8}};
}

inline std::vector<UnwindRow> RowsWithComputedJump() {
  const auto ret = static_cast<uint32_t>(WithComputedJump().size() - 1);
  return {{0, 8}, {4, 32}, {ret, 8}};
}

// More frames whose callers can be inferred from every instruction.
inline std::vector<std::string_view> OtherFrames() {
  return {
      JFRW_ASSEMBLE("push %rbp; xor %ebp, %ebp;" JFRW_CALL_NEXT
                    "pop %rbp; ret"),
      JFRW_ASSEMBLE("push %rbp; mov %rsp, %rbp; and $-64, %rsp;" JFRW_CALL_NEXT
                    "mov %rbp, %rsp; pop %rbp; ret"),
      JFRW_ASSEMBLE(
          "sub $24, %rsp; mov %rbp, 8(%rsp); mov $7, %ebp;" JFRW_CALL_NEXT
          "mov $2, %ecx; 1: dec %ecx; jz 2f; jmp 1b;"
          "2: mov 8(%rsp), %rbp; add $24, %rsp; ret"),
      JFRW_ASSEMBLE("push %rbp; mov %rsp, %rbp; sub $16, %rsp;" JFRW_CALL_NEXT
                    "mov (%rbp), %rbp; add $24, %rsp; ret")};
}

// For one instruction, only a scratch register has the return address.
inline std::string_view WithReturnAddressInScratch() {
  return JFRW_ASSEMBLE("push %rbp; mov %rsp, %rbp;" JFRW_CALL_NEXT
                       "leave; pop %rcx; push %rcx; ret");
}

inline std::string_view WithThousandsOfInstructions() {
  return JFRW_ASSEMBLE("sub $8, %rsp;" JFRW_CALL_NEXT
                       ".fill 3000, 1, 0x90; add $8, %rsp; ret");
}

// The last of a chain, which a descriptor follows. It saves no register.
inline std::string_view Reads() {
  return JFRW_ASSEMBLE(
      "mov (%rdi), %rdi; lea -8(%rsp), %rsi; mov $1, %edx; xor %eax, %eax;"
      "syscall; ret");
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SAMPLERS_NATIVE_GENERATED_X86_64_H_
