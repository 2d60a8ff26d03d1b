// SquareRoot() and Truncate(), each one instruction that never calls libm.
#ifndef JFRW_TOOLS_PRELOAD_FLOAT_INSTRUCTIONS_H_
#define JFRW_TOOLS_PRELOAD_FLOAT_INSTRUCTIONS_H_

#if defined(__x86_64__)
#include "tools/preload/float_instructions_x86_64.h"  // IWYU pragma: export
#elif defined(__aarch64__)
#include "tools/preload/float_instructions_aarch64.h"  // IWYU pragma: export
#else
#error "jfrw runs on x86-64 and aarch64"
#endif

#endif  // JFRW_TOOLS_PRELOAD_FLOAT_INSTRUCTIONS_H_
