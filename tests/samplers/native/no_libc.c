/* Is linked dynamically but needs no library, as a Go PIE without cgo. */

#include "tests/samplers/native/assembly.h"

__asm__(".globl _start; _start:" JFRW_EXIT_WITH_7);
