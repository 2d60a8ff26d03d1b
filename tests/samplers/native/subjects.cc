#include "tests/samplers/native/subjects.h"

#include <alloca.h>
#include <search.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>

#include "tests/samplers/native/assembly.h"

namespace subject {
namespace {

Callback pending = nullptr;

void Keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

}  // namespace

[[gnu::noipa]] void Spin() {
  for (int i = 0; i < 1'000'000; ++i) asm volatile("");
}

[[gnu::noipa]] void Nothing() {}

[[gnu::noipa]] void Inner(Callback callback) {
  // It puts 1 where a walk by frame pointers would look.
  JFRW_CALL_WITHOUT_FRAME_POINTER(callback);
}

[[gnu::noipa]] void Middle(Callback callback) {
  char several_pages[20'000];
  Keep(several_pages);
  Inner(callback);
}

[[gnu::noipa]] void Outer(Callback callback) { Middle(callback); }

[[gnu::noipa]] int Compare(const void* /*left*/, const void* /*right*/) {
  pending();
  return 0;
}

// Not qsort(), which AddressSanitizer replaces.
[[gnu::noipa]] void Search(Callback callback) {
  pending = callback;
  const int value = 0;
  size_t count = 1;
  lfind(&value, &value, &count, sizeof value, Compare);
}

// With both kinds of variable, the frame's address is kept in memory.
[[gnu::noipa]] void Realign(Callback callback, size_t levels) {
  alignas(128) char aligned[128];
  Keep(aligned);
  Keep(alloca(levels * 24));
  levels > 1 ? Realign(callback, levels - 1) : Inner(callback);
}

[[gnu::noipa]] void Realigned(Callback callback) { Realign(callback, 2); }

[[gnu::noipa]] void OnSignal(int /*signal*/) { pending(); }

[[gnu::noipa]] void Raise(Callback callback) {
  pending = callback;
  const auto before = std::signal(SIGUSR1, OnSignal);
  std::raise(SIGUSR1);
  std::signal(SIGUSR1, before);
}

[[gnu::noipa]] void ReadClock() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC, &resolution);
  getppid();  // Through the PLT even if a sanitizer has taken the call above.
}

}  // namespace subject
