// The step from a frame to its caller. The file of each processor defines
// kFramePointerRule and MoveToCaller(), which is async-signal-safe.
#ifndef JFRW_SAMPLERS_NATIVE_CALLER_H_
#define JFRW_SAMPLERS_NATIVE_CALLER_H_

#if defined(__x86_64__)
#include "samplers/native/caller_x86_64.h"  // IWYU pragma: export
#elif defined(__aarch64__)
#include "samplers/native/caller_aarch64.h"  // IWYU pragma: export
#else
#error "jfrw runs on x86-64 and aarch64"
#endif

#endif  // JFRW_SAMPLERS_NATIVE_CALLER_H_
