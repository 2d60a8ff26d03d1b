// Refuses every connection, as a security policy may.
#include <errno.h>

// NOLINTNEXTLINE(readability-identifier-naming): libc's name.
int connect(int socket, const void* address, unsigned size) {
  (void)socket;
  (void)address;
  (void)size;
  errno = EACCES;
  return -1;
}
