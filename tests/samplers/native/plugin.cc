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
