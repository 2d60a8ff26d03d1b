/* Does what a daemon may do to a profiler inside it.
 *
 *   daemon reuse    For a second of CPU, closes every descriptor and opens its
 *                   own file under each low number. Fails if another has
 * closed, read or written one. daemon stderr   Closes stderr, opens "data" in
 * its place, removes the file "app.jfr" to provoke a warning, and waits until
 * it is back. */
#define _GNU_SOURCE /* NOLINT: glibc's name. */
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { kNumbers = 80 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((noinline)) static void Toil(clock_t span) {
  for (const clock_t end = clock() + span; clock() < end;) {
  }
}

/* Makes us read the names of a lock's owners. */
static void* Contend(void* unused) {
  for (;;) {
    pthread_mutex_lock(&lock);
    usleep(200);
    pthread_mutex_unlock(&lock);
    usleep(50);
  }
  return unused;
}

static int Reuse(void) {
  pthread_t thread = 0;
  for (int i = 0; i < 3; ++i) pthread_create(&thread, NULL, Contend, NULL);
  for (int fd = 3; fd < kNumbers; ++fd) close(fd); /* Inherited ones. */
  close(creat("own", 0600));
  while (clock() < CLOCKS_PER_SEC) {
    for (int fd = 3; fd < kNumbers; ++fd) {
      /* Nothing of ours may be here, even for a moment. */
      if (close(fd) == 0 || open("own", O_RDWR) != fd) return 1;
    }
    Toil(100);
    for (int fd = 3; fd < kNumbers; ++fd) {
      if (lseek(fd, 0, SEEK_END) != 0 || close(fd) != 0) return 1;
    }
  }
  return 0;
}

static int ReuseStderr(void) {
  close(STDERR_FILENO);
  if (creat("data", 0600) != STDERR_FILENO || unlink("app.jfr") != 0) return 1;
  while (access("app.jfr", F_OK) != 0) Toil(1000);
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  return strcmp(argv[1], "reuse") == 0 ? Reuse() : ReuseStderr();
}
