// What depends on the processor, apart from frames at an arbitrary pc, which
// walk_arbitrary_pc_*.cc unwind. The file of each processor defines the same
// names, and all are async-signal-safe.
//
// On both, a complete frame ends with the caller's frame pointer and then the
// return address.
#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_PROCESSOR_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_PROCESSOR_H_

#if defined(__x86_64__)
#include "samplers/jvm/hotspot/processor_x86_64.h"  // IWYU pragma: export
#elif defined(__aarch64__)
#include "samplers/jvm/hotspot/processor_aarch64.h"  // IWYU pragma: export
#else
#error "jfrw runs on x86-64 and aarch64"
#endif

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_PROCESSOR_H_
