#ifndef JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLY_X86_64_H_
#define JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLY_X86_64_H_

#define JFRW_CALL_WITHOUT_FRAME_POINTER(callback)                  \
  asm volatile("mov $1, %%ebp; mov $1, %%ebx" : : : "rbp", "rbx"); \
  (callback)()

// Puts the address of `label` in operand number `operand`.
#define JFRW_ADDRESS_OF(label, operand) "lea " label "(%%rip), %" #operand ";"
#define JFRW_STUB_OF(function) JFRW_ADDRESS_OF(function "@PLT", 0)

#define JFRW_CALL_FIRST_ARGUMENT "push %rax; call *%rdi; pop %rax; ret;"
#define JFRW_JUMP "jmp "
#define JFRW_EXIT_WITH_7 "mov $231, %eax; mov $7, %edi; syscall;"

#endif  // JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLY_X86_64_H_
