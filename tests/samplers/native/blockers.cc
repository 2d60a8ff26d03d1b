#include "tests/samplers/native/blockers.h"

#include <alloca.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstddef>

namespace blockers {
namespace {

#define KEEP(memory) asm volatile("" : : "r"(memory) : "memory")

#ifdef WRAPPER
// As most of the C library's functions do, it saves its return address.
template <typename... Arguments>
[[gnu::noipa]] void syscall(Arguments... arguments) {  // NOLINT
  ::syscall(arguments...);
}
constexpr bool kCallsLeaf = false;
#else
constexpr bool kCallsLeaf = true;
#endif

// syscall() saves no register. A negative `fd` returns at once.
#define BLOCK(fd)                              \
  do {                                         \
    char byte;                                 \
    syscall(SYS_read, (fd), &byte, size_t{1}); \
  } while (false)

volatile size_t dynamic_bytes = 6000;
volatile int choice = 3;
thread_local int handed_over = -1;

[[gnu::noipa]] void Sink(long, long, long, long, long, long, long, long) {}

[[gnu::noipa]] void Plain(int fd) { BLOCK(fd); }

[[gnu::noipa]] void Large(int fd) {
  char uninitialized[70'000];
  KEEP(uninitialized);
  BLOCK(fd);
}

// The last arguments are pushed.
[[gnu::noipa]] void Pushes(int fd) {
  char byte = 0;
  Sink(1, 2, 3, 4, 5, 6, 7, 8);
  syscall(SYS_read, fd, &byte, size_t{1}, 0, 0, 0, 0, 0);
}

[[gnu::noipa]] void Switch(int fd) {
  char uninitialized[500];
  KEEP(uninitialized);
  switch (choice) {
    case 0:
      return Sink(0, 2, 3, 4, 5, 6, 7, 8);
    case 1:
      return Plain(-1);
    case 2:
      return Large(-1);
    case 3:
      BLOCK(fd);
      return;
    case 4:
      return Pushes(-1);
    case 5:
      getppid();
      return;
    default:
      getpid();
  }
}

[[gnu::cold, gnu::noipa]] void Rarely() {}

[[gnu::noipa]] void Cold(int fd) {
  char uninitialized[500];
  KEEP(uninitialized);
  if (choice == 3) {
    Rarely();
    BLOCK(fd);
  }
  Sink(fd, 2, 3, 4, 5, 6, 7, 8);
}

[[gnu::noipa]] void Catches(int fd) {
  try {
    Sink(fd, 2, 3, 4, 5, 6, 7, 8);
    throw fd;
  } catch (int) {
    BLOCK(fd);
  }
}

[[gnu::noipa]] void Aligned(int fd) {
  alignas(64) char uninitialized[200];
  KEEP(uninitialized);
  BLOCK(fd);
}

// With nothing to wait for, these take little stack, so that their frames are
// later within what alloca() gives.
[[gnu::noipa]] void Dynamic(int fd) {
  KEEP(alloca(fd < 0 ? 16 : dynamic_bytes));
  BLOCK(fd);
}

[[gnu::noipa]] void AlignedDynamic(int fd) {
  alignas(128) char uninitialized[128];
  KEEP(uninitialized);
  KEEP(alloca(fd < 0 ? 16 : dynamic_bytes));
  BLOCK(fd);
}

[[gnu::noipa]] void Pointed(int fd) {
  KEEP(alloca(fd < 0 ? 16 : dynamic_bytes));
  BLOCK(fd);
}
void (*volatile pointed)(int) = Pointed;

[[gnu::noipa]] void Recursive(int fd, int levels) {
  KEEP(alloca(fd < 0 ? 16 : dynamic_bytes));
  if (levels > 0) return Recursive(fd, levels - 1);
  BLOCK(fd);
}

// Leaves whole chains of stale frames of `Function` below its caller.
template <auto Function>
[[gnu::noipa]] void Stale(int levels) {
  char gap[600];
  KEEP(gap);
  levels > 0 ? Stale<Function>(levels - 1) : Function(-1);
}

template <auto Function>
[[gnu::noipa]] void Caller(int fd) {
  Stale<Function>(3);
  Function(fd);
}

// One call makes the stale frames, and then the live one.
[[gnu::noipa]] void SharedCall(int fd) {
  void (*functions[])(int) = {Stale<Pointed>, pointed};
  KEEP(functions);
  for (int i = 0; i < choice - 1; ++i) functions[i](i == 0 ? 3 : fd);
}

[[gnu::noipa]] void Recurses(int fd) {
  Recursive(-1, 30);
  Recursive(fd, 2);
}

[[gnu::noipa]] void Handler(int /*signal*/) { BLOCK(handed_over); }

[[gnu::noipa]] void Raise(int fd, int flags) {
  handed_over = fd;
  struct sigaction action = {};
  action.sa_handler = Handler;
  action.sa_flags = flags;
  sigaction(SIGUSR1, &action, nullptr);
  raise(SIGUSR1);
}

[[gnu::noipa]] void InHandler(int fd) { Raise(fd, 0); }

[[gnu::noipa]] void OnAlternateStack(int fd) {
  std::vector<char> memory(256 << 10);
  const stack_t stack{.ss_sp = memory.data(), .ss_size = memory.size()};
  stack_t before{};
  sigaltstack(&stack, &before);
  Raise(fd, SA_ONSTACK);
  sigaltstack(&before, nullptr);
}

template <auto Function>
[[gnu::noipa]] void Coroutine() {
  Caller<Function>(handed_over);
}

template <auto Function>
[[gnu::noipa]] void InCoroutine(int fd) {
  handed_over = fd;
  std::vector<char> memory(256 << 10);
  ucontext_t back;
  ucontext_t coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = {.ss_sp = memory.data(), .ss_size = memory.size()};
  coroutine.uc_link = &back;
  makecontext(&coroutine, Coroutine<Function>, 0);
  volatile bool has_run = false;
  getcontext(&back);  // AddressSanitizer replaces swapcontext().
  if (has_run) return;
  has_run = true;
  setcontext(&coroutine);
}

}  // namespace

#ifndef SCENES
#define SCENES Unoptimized
#endif

std::vector<Scene> SCENES() {
  return {
      {"plain", Caller<Plain>, "syscall;Plain;Caller;"},
      {"large", Caller<Large>, "syscall;Large;Caller;"},
      {"pushes", Caller<Pushes>, "syscall;Pushes;Caller;"},
      {"switch", Caller<Switch>, "syscall;Switch;Caller;"},
      {"cold", Caller<Cold>, "syscall;Cold;Caller;"},
      {"catches", Caller<Catches>, "syscall;Catches;Caller;"},
      {"aligned", Caller<Aligned>, "syscall;Aligned;Caller;"},
      {"alloca", Caller<Dynamic>, "syscall;Dynamic;Caller;", false, kCallsLeaf},
      {"aligned alloca", Caller<AlignedDynamic>,
       "syscall;AlignedDynamic;Caller;", false, kCallsLeaf},
      {"shared call", SharedCall, "syscall;Pointed;SharedCall;", true,
       kCallsLeaf},
      {"recursion", Recurses, "syscall;Recursive;Recursive;Recursive;Recurses;",
       true, kCallsLeaf},
      {"handler", InHandler, "Raise;InHandler;", false, kCallsLeaf},
      {"alternate stack", OnAlternateStack, "Raise;OnAlternateStack;", false,
       kCallsLeaf},
      {"coroutine", InCoroutine<Plain>, "syscall;Plain;Caller;Coroutine;"},
      {"alloca in a coroutine", InCoroutine<Dynamic>,
       "syscall;Dynamic;Caller;Coroutine;", false, kCallsLeaf},
  };
}

}  // namespace blockers
