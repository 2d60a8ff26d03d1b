#include <sys/auxv.h>

// Arm's libgcc was built for glibc, and calls this to choose its atomic
// instructions. musl has it only for static programs.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-*): glibc's name.
extern "C" [[gnu::weak]] unsigned long __getauxval(unsigned long type) {
  return getauxval(type);
}
