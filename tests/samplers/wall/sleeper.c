/* Sleeps without ever retrying, as many small programs do. It exits with 1 if a
 * sleep ends early. */
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <poll.h>
#include <time.h>

#include "jfrw/jfrw.h"

#pragma weak jfrw_context_set

__attribute__((noipa)) static int InPoll(void) {
  return poll(NULL, 0, 600) != 0;
}

__attribute__((noipa)) static int InSleep(void) {
  const struct timespec time = {0, 400000000};
  return nanosleep(&time, NULL) != 0;
}

int main(void) {
  jfrw_context_set(1, 2, 3, "first");
  if (InPoll()) return 1;
  jfrw_context_set(1, 2, 4, "second");
  return InSleep();
}
