// ReadCpuCounter(), which reads the processor's counter of constant rate.
#ifndef JFRW_CLOCKS_READ_COUNTER_H_
#define JFRW_CLOCKS_READ_COUNTER_H_

#if defined(__x86_64__)
#include "clocks/read_counter_x86_64.h"  // IWYU pragma: export
#elif defined(__aarch64__)
#include "clocks/read_counter_aarch64.h"  // IWYU pragma: export
#else
#error "jfrw runs on x86-64 and aarch64"
#endif

#endif  // JFRW_CLOCKS_READ_COUNTER_H_
