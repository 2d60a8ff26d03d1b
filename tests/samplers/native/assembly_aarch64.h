#ifndef JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLY_AARCH64_H_
#define JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLY_AARCH64_H_

#define JFRW_SPOIL_FRAME_POINTER() asm volatile("mov x29, #1" : : : "x29")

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
