// 1,500 threads wait for a mutex that main holds, after one short wait on it.
// Then the process exits.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>
#include <unistd.h>

// NOLINTBEGIN(concurrency-*,readability-*)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t started;

__attribute__((noinline)) void* Wait(void* name) {
  pthread_setname_np(pthread_self(), name);
  sem_post(&started);
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
  return NULL;
}

static pthread_t Start(char* name) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, Wait, name) != 0) _exit(1);
  sem_wait(&started);
  return thread;
}

int main(void) {
  sem_init(&started, 0, 0);
  pthread_mutex_lock(&mutex);
  const pthread_t first = Start("first");
  usleep(2000);
  pthread_mutex_unlock(&mutex);
  pthread_join(first, NULL);

  pthread_mutex_lock(&mutex);
  for (int i = 0; i < 1500; ++i) Start("waiter");
  sleep(1);
  return 0;
}

// NOLINTEND(concurrency-*,readability-*)
