// What the interposers need to know of the C library. The file of each defines
// the same names, and glibc's says what they mean.
#ifndef JFRW_TOOLS_PRELOAD_LIBC_H_
#define JFRW_TOOLS_PRELOAD_LIBC_H_

#include <features.h>

#ifdef __GLIBC__
#include "tools/preload/libc_glibc.h"  // IWYU pragma: export
#else
#include "tools/preload/libc_musl.h"  // IWYU pragma: export
#endif

#endif  // JFRW_TOOLS_PRELOAD_LIBC_H_
