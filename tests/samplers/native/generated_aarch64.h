#ifndef JFRW_TESTS_SAMPLERS_NATIVE_GENERATED_AARCH64_H_
#define JFRW_TESTS_SAMPLERS_NATIVE_GENERATED_AARCH64_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "samplers/native/native_stacks.h"
#include "tests/samplers/native/assemble.h"

namespace jfrw::test {

// Each function takes a list in x0, and calls its first entry with the rest.
#define JFRW_CALL_NEXT "ldr x1, [x0]; add x0, x0, #8; blr x1;"

inline std::string_view WithFramePointer() {
  return JFRW_ASSEMBLE(
      "stp x29, x30, [sp, #-16]!; mov x29, sp; sub sp, sp, #32;" JFRW_CALL_NEXT
      "mov sp, x29; ldp x29, x30, [sp], #16; ret");
}

// It leaves its caller's frame pointer in x29.
inline std::string_view WithoutFramePointer() {
  return JFRW_ASSEMBLE("str x30, [sp, #-32]!;" JFRW_CALL_NEXT
                       "ldr x30, [sp], #32; ret");
}

// The same, but its way out cannot be followed.
inline std::string_view WithComputedJump() {
  return JFRW_ASSEMBLE("stp x29, x30, [sp, #-32]!;" JFRW_CALL_NEXT
                       "adr x2, 1f; br x2; 1: ldp x29, x30, [sp], #32; ret");
}

// Its frame record does not tell where its caller's frame starts.
inline std::string_view WithFramePointerAndComputedJump() {
  return JFRW_ASSEMBLE("stp x29, x30, [sp, #-48]!; mov x29, sp;" JFRW_CALL_NEXT
                       "adr x2, 1f; br x2; 1: ldp x29, x30, [sp], #48; ret");
}

inline std::vector<UnwindRow> RowsWithFramePointer() {
  const auto ret = static_cast<uint32_t>(WithFramePointer().size() - 4);
  return {{0, 0}, {4, 16, 16}, {8, 16, 16, 1}, {ret, 0}};
}

inline std::vector<UnwindRow> RowsWithComputedJump() {
  const auto ret = static_cast<uint32_t>(WithComputedJump().size() - 4);
  return {{0, 0}, {4, 32, 32}, {ret, 0}};
}

// More frames whose callers can be inferred from every instruction.
inline std::vector<std::string_view> OtherFrames() {
  return {
      // paciasp and autiasp sign the return address.
      JFRW_ASSEMBLE(
          "hint #25; stp x29, x30, [sp, #-48]!; mov x29, #7;" JFRW_CALL_NEXT
          "ldp x29, x30, [sp], #48; hint #29; ret"),
      JFRW_ASSEMBLE("stp x29, x30, [sp, #-16]!; mov x29, sp; mov x9, sp; and "
                    "sp, x9, #-64;" JFRW_CALL_NEXT
                    "mov sp, x29; ldp x29, x30, [sp], #16; ret"),
      JFRW_ASSEMBLE(
          "sub sp, sp, #20, lsl #12; stp d8, d9, [sp, #-32]!; str x30, [sp, "
          "#16];"
          "str x29, [sp, #24];" JFRW_CALL_NEXT
          "mov x2, #2; 1: sub x2, x2, #1; cbz x2, 2f; b 1b;"
          "2: ldr x29, [sp, #24]; ldr x30, [sp, #16]; ldp d8, d9, [sp], #32;"
          "add sp, sp, #20, lsl #12; ret"),
      JFRW_ASSEMBLE(
          "sub sp, sp, #64; stp x29, x30, [sp, #32]; add x29, sp, "
          "#32;" JFRW_CALL_NEXT
          "sub sp, x29, #32; ldp x29, x30, [sp, #32]; add sp, sp, #64; ret")};
}

// For one instruction, only a scratch register has the return address.
inline std::string_view WithReturnAddressInScratch() {
  return JFRW_ASSEMBLE(
      "stp x29, x30, [sp, #-16]!; mov x29, sp;" JFRW_CALL_NEXT
      "ldp x29, x30, [sp], #16; mov x9, x30; mov x30, x9; ret");
}

inline std::string_view WithThousandsOfInstructions() {
  return JFRW_ASSEMBLE("str x30, [sp, #-16]!;" JFRW_CALL_NEXT
                       ".rept 3000; nop; .endr; ldr x30, [sp], #16; ret");
}

// The last of a chain, which a descriptor follows. It does not save x29.
inline std::string_view Reads() {
  return JFRW_ASSEMBLE(
      "str x30, [sp, #-16]!; ldr x0, [x0]; add x1, sp, #8; mov x2, #1;"
      "mov x8, #63; svc #0; ldr x30, [sp], #16; ret");
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SAMPLERS_NATIVE_GENERATED_AARCH64_H_
