// Where C libraries differ. The file of each defines the same names, and
// glibc's says what they mean.
#ifndef JFRW_BASE_LIBC_H_
#define JFRW_BASE_LIBC_H_

#include <features.h>

// musl has no macro of its own.
#ifdef __GLIBC__
#include "base/libc_glibc.h"  // IWYU pragma: export
#else
#include "base/libc_musl.h"  // IWYU pragma: export
#endif

#endif  // JFRW_BASE_LIBC_H_
