// Pieces of assembly that each processor has under the same names.
#ifndef JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLY_H_
#define JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLY_H_

#if defined(__x86_64__)
#include "tests/samplers/native/assembly_x86_64.h"  // IWYU pragma: export
#elif defined(__aarch64__)
#include "tests/samplers/native/assembly_aarch64.h"  // IWYU pragma: export
#else
#error "jfrw runs on x86-64 and aarch64"
#endif

#endif  // JFRW_TESTS_SAMPLERS_NATIVE_ASSEMBLY_H_
