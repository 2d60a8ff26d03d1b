// A library to load. Its builds differ in a hidden function's name and frame.

#include "tests/samplers/native/assembly.h"

#ifndef INNER
#define INNER First
#define FRAME_BYTES 256
#endif

namespace plugin {

[[gnu::noipa]] void INNER(void (*callback)()) {
  char frame[FRAME_BYTES];
  asm volatile("" : : "r"(frame) : "memory");
  callback();
}

}  // namespace plugin

extern "C" [[gnu::visibility("default")]] void Enter(void (*callback)()) {
  plugin::INNER(callback);
}

extern "C" [[gnu::visibility("default"), gnu::alias("Enter")]] void
__E(  // NOLINT
    void (*callback)());

// Assembly with no size and no unwind rule, as HotSpot's SpinPause has. The
// second has no type either.
asm(".pushsection .text; .balign 4; .type Unsized, %function;"
    "Unsized:" JFRW_CALL_FIRST_ARGUMENT "Untyped:" JFRW_CALL_FIRST_ARGUMENT
    ".globl EnterUnsized, EnterUntyped;"
    "EnterUnsized:" JFRW_JUMP
    "Unsized;"
    "EnterUntyped:" JFRW_JUMP
    "Untyped;"
    ".popsection");
