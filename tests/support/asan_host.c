// Fits ASan to a process that was built without it. This is a library so that
// LD_PRELOAD alone carries it to descendants.

#include <stddef.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*): not our names.

void __asan_init(void);
void* __interceptor_malloc(size_t size);

// With `-z initfirst`, this runs even before a program's .preinit_array, which
// may call our interposers.
__attribute__((constructor)) static void Initialize(void) { __asan_init(); }

// A program whose own malloc() calls this still frees with ASan's free().
void* __libc_malloc(size_t size) { return __interceptor_malloc(size); }

const char* __asan_default_options(void) {
  return
      // The host's leaks would bury ours, and a JVM keeps pointers where
      // LeakSanitizer does not look.
      "detect_leaks=0:"
      // A JVM takes faults on purpose, and a host owns its signals.
      "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:"
      // The stack walkers take a local's address for a place on the stack.
      "detect_stack_use_after_return=0:"
      // Our interposers come first, and ASan's are the next in line.
      "verify_asan_link_order=0";
}

// NOLINTEND(bugprone-reserved-identifier,readability-*)
