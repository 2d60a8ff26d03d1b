#ifndef JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLY_AARCH64_H_
#define JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLY_AARCH64_H_

// It is all that its function does, so that no other register matters. GCC does
// not save an x29 that is merely clobbered.
#define JFRW_CALL_WITHOUT_FRAME_POINTER(callback)                              \
  asm volatile(                                                                \
      "str x29, [sp, #-16]!; .cfi_adjust_cfa_offset 16; .cfi_rel_offset x29, " \
      "0;"                                                                     \
      "mov x29, #1; blr %0; ldr x29, [sp], #16; .cfi_adjust_cfa_offset -16; "  \
      ".cfi_restore x29"                                                       \
      :                                                                        \
      : "r"(callback)                                                          \
      : "x30", "memory")

// Puts the address of `label` in operand number `operand`.
#define JFRW_ADDRESS_OF(label, operand)                          \
  "adrp %" #operand ", " label "; add %" #operand ", %" #operand \
  ", :lo12:" label ";"
// Only a branch can name a PLT entry, so this decodes one.
#define JFRW_STUB_OF(function)                                               \
  "b 2f; 1: b " function                                                     \
  "; 2: adr %0, 1b; str x16, [sp, #-16]!;"                                   \
  "ldr w16, [%0]; sbfiz x16, x16, #2, #26; add %0, %0, x16; ldr x16, [sp], " \
  "#16;"

#define JFRW_CALL_FIRST_ARGUMENT \
  "str x30, [sp, #-16]!; blr x0; ldr x30, [sp], #16; ret;"
#define JFRW_JUMP "b "
#define JFRW_EXIT_WITH_7 "mov x8, #94; mov x0, #7; svc #0;"

#endif  // JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLY_AARCH64_H_
