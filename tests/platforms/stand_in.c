// Usage: stand_in [LIBJVM]
//
// Prints the file names of the libraries of ours that are in it. With LIBJVM it
// first passes for a JVM: it maps that file, prints "ready", and answers
// attach requests by loading the library, without calling into it.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int PrintIfOurs(struct dl_phdr_info* library, size_t size, void* data) {
  const char* const name = strstr(library->dlpi_name, "libjfrw_");
  (void)size;
  (void)data;
  if (name != NULL) puts(name);
  return 0;
}

// The request is a version, "load" and the library's path, each ended by a NUL.
static void Answer(int peer) {
  char request[4096] = {0};
  const char* answer = "the stand-in has loaded it";
  if (read(peer, request, sizeof request - 1) <= 0) return;
  if (dlopen(request + sizeof "1" + sizeof "load", RTLD_NOW) == NULL)
    answer = dlerror();
  dprintf(peer, "%s\n", answer);
}

// Returns when stdin ends.
static int PassForJvm(const char* libjvm) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  struct pollfd waiting[] = {{listener, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
  snprintf(address.sun_path, sizeof address.sun_path, "/tmp/.java_pid%d",
           (int)getpid());
  unlink(address.sun_path);
  if (mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open(libjvm, O_RDONLY), 0) ==
          MAP_FAILED ||
      bind(listener, (struct sockaddr*)&address, sizeof address) != 0 ||
      listen(listener, 1) != 0) {
    perror("cannot pass for a JVM");
    return 1;
  }
  puts("ready");
  fflush(stdout);
  while (poll(waiting, 2, -1) > 0 && waiting[0].revents != 0) {
    const int peer = accept(listener, NULL, NULL);
    Answer(peer);
    close(peer);
  }
  unlink(address.sun_path);
  return 0;
}

int main(int argc, char** argv) {
  if (argc > 1 && PassForJvm(argv[1]) != 0) return 1;
  dl_iterate_phdr(PrintIfOurs, NULL);
  puts("done");
  return 0;
}
