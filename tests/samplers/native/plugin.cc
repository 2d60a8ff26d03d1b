// A library to load. Its builds differ in a hidden function's name and frame.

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
asm(R"(
  .pushsection .text
  .type Unsized, @function
Unsized:
  push %rax; call *%rdi; pop %rax; ret
Untyped:
  push %rax; call *%rdi; pop %rax; ret
  .globl EnterUnsized, EnterUntyped
EnterUnsized:
  jmp Unsized
EnterUntyped:
  jmp Untyped
  .popsection
)");
