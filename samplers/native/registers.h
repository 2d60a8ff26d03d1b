// The processor's registers, by their DWARF numbers, and what its addresses of
// code look like. The file of each processor defines the same names, and all
// are async-signal-safe.
#ifndef JFRW_SAMPLERS_NATIVE_REGISTERS_H_
#define JFRW_SAMPLERS_NATIVE_REGISTERS_H_

#if defined(__x86_64__)
#include "samplers/native/registers_x86_64.h"  // IWYU pragma: export
#elif defined(__aarch64__)
#include "samplers/native/registers_aarch64.h"  // IWYU pragma: export
#else
#error "jfrw runs on x86-64 and aarch64"
#endif

#endif  // JFRW_SAMPLERS_NATIVE_REGISTERS_H_
