#ifndef JFRW_BASE_STATIC_TLS_H_
#define JFRW_BASE_STATIC_TLS_H_

#include <features.h>

// Marks a thread_local whose every use is async-signal-safe: it never allocates
// and never waits for the loader, even in a library that dlopen() has loaded.
//
// glibc allocates only initial-exec TLS before its first use. musl refuses that
// model in dlopen(), but since 1.1.22 gives every thread all of its TLS there.
#ifdef __GLIBC__
#define JFRW_STATIC_TLS [[gnu::tls_model("initial-exec")]]
#else
#define JFRW_STATIC_TLS
#endif

#endif  // JFRW_BASE_STATIC_TLS_H_
