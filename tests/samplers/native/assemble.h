#ifndef JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLE_H_
#define JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLE_H_

#include <string_view>

#include "tests/samplers/native/assembly.h"

// The machine code of some assembly.
#define JFRW_ASSEMBLE(text)                                        \
  [] {                                                             \
    const char* begin = nullptr;                                   \
    const char* end = nullptr;                                     \
    asm volatile(".pushsection .rodata; .balign 4; 8:" text        \
                 "; 9: .popsection");                              \
    asm volatile(JFRW_ADDRESS_OF("8b", 0) JFRW_ADDRESS_OF("9b", 1) \
                 : "=r"(begin), "=r"(end));                        \
    return std::string_view(begin, end);                           \
  }()

#endif  // JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLE_H_
