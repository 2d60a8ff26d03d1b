// CodeReader decodes the processor's instructions from memory that may be
// unmapped.
#ifndef JFRW_SAMPLERS_NATIVE_CODE_READER_H_
#define JFRW_SAMPLERS_NATIVE_CODE_READER_H_

#if defined(__x86_64__)
#include "samplers/native/code_reader_x86_64.h"  // IWYU pragma: export
#elif defined(__aarch64__)
#include "samplers/native/code_reader_aarch64.h"  // IWYU pragma: export
#else
#error "jfrw runs on x86-64 and aarch64"
#endif

#endif  // JFRW_SAMPLERS_NATIVE_CODE_READER_H_
