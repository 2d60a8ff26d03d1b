// A C program that loads the library argv[1] privately, and calls its Forms().
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  void (*forms)(void) = NULL;
  void* library = NULL;
  if (argc != 2 || dlerror() != NULL) return 2;
  puts("start 0 0");
  library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) return 3;
  *(void**)&forms = dlsym(library, "Forms");
  forms();
  return 0;
}
