// Usage: embedder LIBJVM MODE
//
// Loads HotSpot, prints "ready" and waits for the end of stdin. It exits with
// 42 if SIGQUIT reaches code of its own.
//   none     Has a handler, and makes no JVM.
//   plain    Makes a JVM, and leaves SIGQUIT to it.
//   handler  Makes a JVM, then installs its handler.
//   sigwait  Makes a JVM, while the main thread waits for SIGQUIT.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
#define _POSIX_C_SOURCE 200809L

#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void Quit(int number) { _exit(number == SIGQUIT ? 42 : 1); }

static void* Host(void* arguments) {
  char** const argv = arguments;
  void* const library = dlopen(argv[1], RTLD_NOW);
  if (library == NULL) _exit(1);
  if (strcmp(argv[2], "none") != 0) {
    jint (*create)(JavaVM**, void**, void*) = NULL;
    *(void**)&create = dlsym(library, "JNI_CreateJavaVM");
    JavaVM* vm = NULL;
    void* jni = NULL;
    JavaVMInitArgs options = {.version = JNI_VERSION_1_8};
    if (create(&vm, &jni, &options) != JNI_OK) _exit(1);
  }
  if (strcmp(argv[2], "none") == 0 || strcmp(argv[2], "handler") == 0) {
    const struct sigaction action = {.sa_handler = Quit};
    sigaction(SIGQUIT, &action, NULL);
  }
  puts("ready");
  fflush(stdout);
  while (getchar() != EOF) {
  }
  _exit(0);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  sigset_t quit;
  sigemptyset(&quit);
  sigaddset(&quit, SIGQUIT);
  const int waits = strcmp(argv[2], "sigwait") == 0;
  if (waits) pthread_sigmask(SIG_BLOCK, &quit, NULL);
  pthread_t thread = 0;
  pthread_create(&thread, NULL, Host, argv);
  int number = 0;
  if (waits && sigwait(&quit, &number) == 0) Quit(number);
  return pthread_join(thread, NULL);
}
