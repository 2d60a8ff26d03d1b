// A program, and a JNI library for Difficult.java, that profilers can harm.
//   altstack           Works in its own handler, on a small alternate stack.
//   fork               Forks while other threads hold glibc's locks.
//   seccomp COMMAND..  Runs a command that is killed by process_vm_readv().
//   library PATH       Loads and deletes a copy of this file, and works in it.

#include <dlfcn.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstddef>
#include <ctime>
#include <iterator>
#include <string_view>
#include <thread>

#define EXPORT extern "C" [[gnu::visibility("default")]]

namespace {

int64_t Millis(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

// Seldom reads its CPU clock: on a busy machine that gets a thread preempted
// just before the ticks that would sample it.
[[gnu::noipa]] void HiddenWork(int64_t millis) {
  const int64_t end = Millis(CLOCK_THREAD_CPUTIME_ID) + millis;
  for (; millis > 0; millis = end - Millis(CLOCK_THREAD_CPUTIME_ID)) {
    const int64_t until = Millis(CLOCK_MONOTONIC) + millis;
    while (Millis(CLOCK_MONOTONIC) < until) {
      for (int i = 0; i < 200'000; ++i) asm volatile("");
    }
  }
}

constexpr size_t kStackBytes = 64 << 10;
char* stack_bottom = nullptr;
std::atomic<size_t> frame_bytes = 0;
std::atomic<size_t> room = 0;

void Handle(int /*signal*/) {
  const char here = 0;
  frame_bytes = stack_bottom + kStackBytes - &here;
  if (room == 0) return;
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  void* const filler = __builtin_alloca(&here - stack_bottom - room);
  asm volatile("" : : "r"(filler) : "memory");
  HiddenWork(300);
}

// Leaves a handler little room, after the kernel's frame if `beyond_frame`.
void WorkInHandler(bool beyond_frame) {
  HiddenWork(1);  // Binds its calls, which takes kilobytes of stack.
  stack_bottom = static_cast<char*>(mmap(nullptr, 2 * kStackBytes, PROT_NONE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
                 kStackBytes;
  mprotect(stack_bottom, kStackBytes, PROT_READ | PROT_WRITE);
  const stack_t stack{.ss_sp = stack_bottom, .ss_size = kStackBytes};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = Handle;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR1, &action, nullptr);
  pthread_kill(pthread_self(), SIGUSR1);
  room = 640 + (beyond_frame ? frame_bytes.load() : 0);
  pthread_kill(pthread_self(), SIGUSR1);
}

std::atomic<bool> in_loader = false;

int ForkAmongLocks() {
  std::thread([] {
    dl_iterate_phdr(
        [](dl_phdr_info*, size_t, void*) {
          in_loader = true;
          for (;;) pause();
          return 0;
        },
        nullptr);
  }).detach();
  while (!in_loader) usleep(1000);
  // This thread has the time zone's lock nearly all the time.
  std::thread([] {
    for (;;) tzset();
  }).detach();
  for (int i = 0; i < 5; ++i) {
    usleep(10'000);
    if (fork() == 0) {
      HiddenWork(100);
      _exit(0);
    }
    int status = 0;
    if (wait(&status) < 0 || status != 0) return 1;
  }
  return 0;
}

int RunFiltered(char** command) {
  constexpr uint32_t kKillProcess = 0x80000000;
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, kKillProcess),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{std::size(rules), rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) {
    execvp(command[0], command);
  }
  return 1;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): JNI's names.
EXPORT void Java_Difficult_work() {
  HiddenWork(300);
  asm volatile("");  // Keeps this frame.
}

// The agent learns of a handler only some time after it is installed.
EXPORT void Java_Difficult_workInHandler() { WorkInHandler(true); }
// NOLINTEND(readability-identifier-naming)

int main(int /*argc*/, char** argv) {
  const std::string_view mode = argv[1];
  if (mode == "fork") return ForkAmongLocks();
  if (mode == "seccomp") return RunFiltered(argv + 2);
  if (mode == "altstack") WorkInHandler(false);
  if (mode == "library") {
    void* const library = dlopen(argv[2], RTLD_NOW);
    unlink(argv[2]);
    reinterpret_cast<void (*)()>(dlsym(library, "Java_Difficult_work"))();
  }
  return 0;
}
