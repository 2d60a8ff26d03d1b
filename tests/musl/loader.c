/* Loads one of our libraries with dlopen(), after its threads have started.
 *
 *   loader library LIBJFRW FILE   The threads commit events, also from a signal
 *                                 handler, and their CPU time is sampled.
 *   loader agent AGENT OPTIONS    Prints what Agent_OnLoad() returns for a JVM
 *                                 that has no JVMTI.
 *   loader upgrade OLD NEW        Deletes the agent OLD once it is loaded, and
 *                                 attaches NEW. Prints which one calls the JVM.
 */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "jfrw/jfrw.h"

#define FIND(name) (__extension__(__typeof__(&(name))) dlsym(library, #name))

enum { kThreads = 3 };

static void* library;
static pthread_barrier_t loaded;
static jfrw_event* event;
static jfrw_cpu_sampler* sampler;
static __typeof__(&jfrw_commit) commit;

static void Require(int condition) {
  if (!condition) abort();
}

static void Commit(int signal) {
  (void)signal;
  Require(commit(event, JFRW_NOW, NULL, 0) == JFRW_OK);
}

static int64_t Nanos(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Seldom reads the CPU clock, for the reason that Cpu.java gives. */
static __attribute__((noinline)) void Burn(void) {
  for (int64_t left = 0;
       (left = 250000000 - Nanos(CLOCK_THREAD_CPUTIME_ID)) > 0;) {
    const int64_t end = Nanos(CLOCK_MONOTONIC) + left;
    while (Nanos(CLOCK_MONOTONIC) < end) continue;
  }
}

static void* Work(void* unused) {
  pthread_barrier_wait(&loaded);
  if (event == NULL) return unused;
  raise(SIGUSR1); /* The thread's first use of the library's TLS. */
  for (int i = 0; i < 999; ++i) Commit(0);
  FIND(jfrw_cpu_add_current_thread)(sampler);
  Burn();
  return unused;
}

static jfrw_recorder* Record(const char* path) {
  const jfrw_options options = {.size = sizeof options, .path = path};
  const jfrw_event_info info = {.size = sizeof info, .name = "test.Event"};
  const jfrw_cpu_options cpu = {.size = sizeof cpu, .interval_nanos = 1000000};
  jfrw_recorder* recorder = NULL;
  Require(FIND(jfrw_start)(&options, &recorder, NULL) == JFRW_OK);
  Require(FIND(jfrw_declare)(recorder, &info, &event, NULL) == JFRW_OK);
  Require(FIND(jfrw_cpu_start)(recorder, &cpu, &sampler, NULL) == JFRW_OK);
  commit = FIND(jfrw_commit);
  signal(SIGUSR1, Commit);
  return recorder;
}

static jint JNICALL Refuse(JavaVM* vm, void** environment, jint version) {
  (void)vm, (void)environment, (void)version;
  return JNI_EVERSION;
}

static jint JNICALL NameCaller(JavaVM* vm, void** environment, jint version) {
  Dl_info caller;
  Require(dladdr(__builtin_return_address(0), &caller));
  puts(caller.dli_fname);
  return Refuse(vm, environment, version);
}

jint Agent_OnLoad(JavaVM* vm, char* options, void* reserved);
jint Agent_OnAttach(JavaVM* vm, char* options, void* reserved);

int main(int argc, char** argv) {
  pthread_t threads[kThreads];
  jfrw_recorder* recorder = NULL;
  Require(argc == 4);
  pthread_barrier_init(&loaded, NULL, kThreads + 1);
  for (int i = 0; i < kThreads; ++i)
    Require(pthread_create(&threads[i], NULL, Work, NULL) == 0);
  library = dlopen(argv[2], RTLD_NOW);
  if (library == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  if (strcmp(argv[1], "library") == 0) {
    recorder = Record(argv[3]);
  } else if (strcmp(argv[1], "upgrade") == 0) {
    const struct JNIInvokeInterface_ functions = {.GetEnv = NameCaller};
    JavaVM vm = &functions;
    char options[] = "start,file=a.jfr";
    Require(unlink(argv[2]) == 0);
    library = dlopen(argv[3], RTLD_NOW);
    Require(library != NULL);
    FIND(Agent_OnAttach)(&vm, options, NULL);
  } else {
    const struct JNIInvokeInterface_ functions = {.GetEnv = Refuse};
    JavaVM vm = &functions;
    printf("%d\n", FIND(Agent_OnLoad)(&vm, argv[3], NULL));
  }
  pthread_barrier_wait(&loaded);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  if (recorder != NULL) {
    FIND(jfrw_cpu_free)(sampler);
    Require(FIND(jfrw_stop)(recorder, NULL) == JFRW_OK);
    FIND(jfrw_free)(recorder);
  }
  return 0;
}
