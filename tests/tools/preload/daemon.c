/* Does what a daemon may do to a profiler inside it. Its argument is one of:
 *
 * - reuse: For a second of CPU, opens its own file under each low number and
 *   closes it again. Fails if another has had, closed or written one.
 * - stderr: Closes stderr, opens "data" in its place, removes "app.jfr" to
 *   provoke a warning, and waits until that file is back.
 * - suspend: Suspends a waiting thread with a signal, as a collector does, and
 *   meanwhile waits for another lock. */
#define _GNU_SOURCE /* NOLINT: glibc's name. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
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

static sem_t suspended;
static sem_t resumed;

static void Suspend(int signal) {
  (void)signal;
  sem_post(&suspended);
  while (sem_wait(&resumed) != 0) {
  }
}

/* A new owner each time makes us look its name up. */
static void WaitBriefly(pthread_mutex_t* mutex) {
  const struct timespec past = {0, 0};
  ++mutex->__data.__owner;
  pthread_mutex_timedlock(mutex, &past);
}

static void* WaitForEver(void* unused) {
  for (;;) WaitBriefly(&lock);
  return unused;
}

static int SuspendWaiter(void) {
  pthread_mutex_t other = PTHREAD_MUTEX_INITIALIZER;
  pthread_t thread = 0;
  const struct sigaction action = {.sa_handler = Suspend};
  sem_init(&suspended, 0, 0);
  sem_init(&resumed, 0, 0);
  sigaction(SIGUSR1, &action, NULL);
  pthread_mutex_lock(&lock);
  pthread_mutex_lock(&other);
  other.__data.__owner += 1 << 30;
  pthread_create(&thread, NULL, WaitForEver, NULL);
  for (int round = 0; round < 50; ++round) {
    usleep(2000);
    pthread_kill(thread, SIGUSR1);
    while (sem_wait(&suspended) != 0) {
    }
    WaitBriefly(&other);
    sem_post(&resumed);
  }
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  if (strcmp(argv[1], "suspend") == 0) return SuspendWaiter();
  return strcmp(argv[1], "reuse") == 0 ? Reuse() : ReuseStderr();
}
