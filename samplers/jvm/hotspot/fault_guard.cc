#include "samplers/jvm/hotspot/fault_guard.h"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <type_traits>

#include "base/static_tls.h"
#include "base/status.h"
#include "samplers/jvm/hotspot/processor.h"
#include "samplers/native/registers.h"

// The linker's bounds of this library's code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[];
extern "C" [[gnu::visibility("hidden")]] const char __etext[];

namespace jfrw::jvm {
namespace {

using native::RegisterIn;

struct JumpBuffer {
  processor::Jump jump;
  bool in_handler;  // Our handler runs with every other signal blocked.
};

JFRW_STATIC_TLS constinit thread_local std::atomic<JumpBuffer*> innermost{
    nullptr};

// The C library's own. libjsig's would put our handler behind the JVM's, which
// takes a fault in a thread's guard pages for a stack overflow.
constinit decltype(&sigaction) libc_sigaction = nullptr;

constinit struct sigaction previous_segv = {};
constinit struct sigaction previous_bus = {};

// Outside our own handler, another profiler's can interrupt the guarded code
// and make faults of its own. Ours are in our code, or in a string function
// that it has called.
bool IsOurs(const ucontext_t& context) {
  const auto in_our_code = [](uintptr_t pc) {
    return pc >= reinterpret_cast<uintptr_t>(__ehdr_start) &&
           pc < reinterpret_cast<uintptr_t>(__etext);
  };
  return in_our_code(RegisterIn(context, native::kPc)) ||
         in_our_code(processor::CallerOfLeaf(context));
}

template <typename T>
void SetRegister(ucontext_t& context, uint8_t number, T* value) {
  auto& saved = RegisterIn(context, number);
  saved = reinterpret_cast<std::remove_reference_t<decltype(saved)>>(value);
}

void HandleFault(int signal, siginfo_t* info, void* context) {
  ucontext_t& registers = *static_cast<ucontext_t*>(context);
  JumpBuffer* const jump = innermost.load(std::memory_order_relaxed);
  if (jump != nullptr && info->si_code > 0 &&
      (jump->in_handler || IsOurs(registers))) {
    // Jump after the handler returns, so that sigreturn restores the signal
    // mask.
    SetRegister(registers, native::kPc, &processor::Jump::Back);
    SetRegister(registers, processor::kFirstArgument, &jump->jump);
    return;
  }
  const struct sigaction& previous =
      signal == SIGBUS ? previous_bus : previous_segv;
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    libc_sigaction(signal, &previous, nullptr);  // The fault repeats.
  } else if ((previous.sa_flags & SA_SIGINFO) != 0) {
    previous.sa_sigaction(signal, info, context);
  } else {
    previous.sa_handler(signal);
  }
}

decltype(&sigaction) FindLibcSigaction() {
  // No library that chains signal handlers defines sigpending().
  const void* pending = dlsym(RTLD_NEXT, "sigpending");
  // musl's RTLD_NEXT does not search the caller's dependencies.
  if (pending == nullptr) pending = dlsym(RTLD_DEFAULT, "sigpending");
  Dl_info libc{};
  void* const library = dladdr(pending, &libc) == 0
                            ? nullptr
                            : dlopen(libc.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  void* const found =
      library == nullptr ? nullptr : dlsym(library, "sigaction");
  return found == nullptr ? &sigaction
                          : reinterpret_cast<decltype(&sigaction)>(found);
}

absl::Status Install(int signal, struct sigaction& previous) {
  libc_sigaction(signal, nullptr, &previous);
  struct sigaction ours =
      previous;  // The JVM's handler needs its mask and flags.
  ours.sa_sigaction = HandleFault;
  ours.sa_flags |= SA_SIGINFO;
  if (libc_sigaction(signal, &ours, nullptr) == 0) return absl::OkStatus();
  return internal::SystemError("cannot guard against faults");
}

// The kernel kills a process that faults with the signal blocked. It restores
// the mask when the handler returns.
[[gnu::noinline]] void UnblockFaults() {
  sigset_t faults;
  sigemptyset(&faults);
  sigaddset(&faults, SIGSEGV);
  sigaddset(&faults, SIGBUS);
  pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
}

}  // namespace

absl::Status InstallFaultGuard() {
  static const absl::Status* const status = [] {
    libc_sigaction = FindLibcSigaction();
    auto* const result = new absl::Status(Install(SIGSEGV, previous_segv));
    result->Update(Install(SIGBUS, previous_bus));
    return result;
  }();
  return *status;
}

bool Guarded(const ucontext_t* interrupted,
             absl::FunctionRef<void()> body) noexcept {
  constexpr uint64_t kFaults =
      uint64_t{1} << (SIGSEGV - 1) | uint64_t{1} << (SIGBUS - 1);
  uint64_t blocked = 0;
  if (interrupted != nullptr)
    std::memcpy(&blocked, &interrupted->uc_sigmask, sizeof blocked);
  if ((blocked & kFaults) != 0) UnblockFaults();
  JumpBuffer jump;
  jump.in_handler = interrupted != nullptr;
  JumpBuffer* const outer = innermost.load(std::memory_order_relaxed);
  const bool finished = jump.jump.Around([&] {
    innermost.store(&jump, std::memory_order_release);
    body();
  });
  innermost.store(outer, std::memory_order_release);
  return finished;
}

}  // namespace jfrw::jvm
