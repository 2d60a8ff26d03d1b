// Samples that meet the host's own signal handlers, and threads' names.

#include <sys/mman.h>
#include <sys/syscall.h>

#include <csignal>
#include <latch>
#include <map>

#include "samplers/core/context.h"
#include "samplers/core/signal_route.h"
#include "tests/samplers/cpu/own_process.h"
#include "tests/samplers/cpu/sampling.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

// Notes where the latest sample of this thread was.
thread_local std::atomic<uintptr_t> sampled_pc;
class PcWalker : public OneFrameWalker {
 public:
  WalkResult Walk(const ucontext_t& context,
                  std::span<Frame> frames) noexcept override {
    sampled_pc = internal::ProgramCounterOf(context);
    return OneFrameWalker::Walk(context, frames);
  }
};

std::atomic<uintptr_t> interrupted_pc;
void NoteInterrupted(int /*signal*/, siginfo_t* /*info*/, void* context) {
  interrupted_pc =
      internal::ProgramCounterOf(*static_cast<ucontext_t*>(context));
}

TEST_CASE("a sample at another handler's entry goes to the running code") {
  if (RanInOwnProcess()) return;
  const TestRecorder recorder;
  const auto sampler =
      StartSampler(recorder, {.walker = std::make_shared<PcWalker>()});
  struct sigaction action{};
  action.sa_sigaction = NoteInterrupted;
  action.sa_flags = SA_SIGINFO;
  REQUIRE(sigaction(SIGUSR2, &action, nullptr) == 0);
  sigset_t all;
  sigset_t none;
  sigfillset(&all);
  sigemptyset(&none);
  while (sampled_pc == 0) Burn(1ms);  // A first signal may be no sample.
  // Both signals are pending, and the kernel starts with the lower number.
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  sampled_pc = 0;
  for (sigset_t pending = none; sigismember(&pending, SIGRTMAX - 4) == 0;) {
    Burn(5ms);  // Longer than a tick, so the signal is not late.
    sigpending(&pending);
  }
  pthread_kill(pthread_self(), SIGUSR2);
  sigsuspend(&none);  // NOLINT(concurrency-mt-unsafe): the mask is per thread.
  CHECK(interrupted_pc != 0);
  CHECK(sampled_pc == interrupted_pc);
}

struct CountingReceiver final : internal::SignalReceiver {
  void OnSignal(Expiries /*expiries*/,
                const ucontext_t& /*context*/) noexcept override {
    ++count;
  }
  std::atomic<int> count{0};
};

TEST_CASE("a perf event's SIGURG reaches the host and keeps errno") {
  if (RanInOwnProcess()) return;
  static std::atomic<int> calls;
  signal(SIGURG, [](int) {
    ++calls;
    errno = EDOM;
  });
  Must(internal::ClaimSignal(SIGURG));
  CountingReceiver receiver;
  internal::SignalRoute route;
  siginfo_t info{};
  info.si_code = POLL_IN;
  info.si_fd = 7;
  REQUIRE(internal::RouteDescriptor(info.si_fd, Must(route.Open(receiver))));
  errno = 0;
  syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), SIGURG, &info);
  const int error = errno;
  CHECK(error == 0);
  CHECK(calls == 1);
  CHECK(receiver.count == 1);
}

// AddressSanitizer's frames are several times the size.
#ifndef __SANITIZE_ADDRESS__

// Spends CPU in a handler that has `room` bytes of its alternate stack left.
class TightHandler {
 public:
  TightHandler() {
    auto* const guard = static_cast<char*>(mmap(
        nullptr, 2 * kSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    bottom_ = guard + kSize;
    mprotect(bottom_, kSize, PROT_READ | PROT_WRITE);
    const stack_t stack{.ss_sp = bottom_, .ss_size = kSize};
    REQUIRE(sigaltstack(&stack, nullptr) == 0);
  }

  static void Install() {
    struct sigaction action{};
    action.sa_flags = SA_ONSTACK;
    action.sa_handler = [](int) {
      const char here = 0;
      frame_bytes_ = bottom_ + kSize - &here;
      if (room_ == 0) return;
      void* const filler = alloca(&here - bottom_ - room_);
      asm volatile("" : : "r"(filler) : "memory");
      Burn(50ms);
    };
    REQUIRE(sigaction(SIGUSR1, &action, nullptr) == 0);
  }

  // Returns the size of the kernel's frame.
  static size_t Run(size_t room) {
    room_ = room;
    pthread_kill(pthread_self(), SIGUSR1);
    return frame_bytes_;
  }

 private:
  static constexpr size_t kSize = 64 << 10;
  static inline char* bottom_ = nullptr;
  static inline std::atomic<size_t> room_ = 0;
  static inline std::atomic<size_t> frame_bytes_ = 0;
};

bool BlocksOurSignal() {
  struct sigaction action{};
  sigaction(SIGUSR1, nullptr, &action);
  return sigismember(&action.sa_mask, SIGRTMAX - 4) == 1;
}

TEST_CASE("no sample lands in a handler on an alternate stack") {
  if (RanInOwnProcess()) return;
  Burn(1ms);  // Binds its calls, which takes kilobytes of stack.
  const TightHandler stack;
  TightHandler::Install();
  const TestRecorder recorder;
  const auto sampler = StartSampler(recorder);
  TightHandler::Run(1024);
  TightHandler::Install();
  for (int i = 0; i < 1000 && !BlocksOurSignal(); ++i) Burn(10ms);
  REQUIRE(BlocksOurSignal());
  TightHandler::Run(1024);
}

TEST_CASE("a sample with room only for the kernel's frame is counted as lost") {
  if (RanInOwnProcess()) return;
  Burn(1ms);
  const TightHandler stack;
  const TestRecorder recorder;
  const auto sampler = StartSampler(recorder);
  // Until the sampler finds the handler, signals land in it.
  for (int i = 0; i < 20 && sampler->statistics().lost_samples < 5; ++i) {
    TightHandler::Install();
    TightHandler::Run(TightHandler::Run(0) + 640);
    Burn(20ms);
  }
  CHECK(sampler->statistics().lost_samples >= 5);
  // If the first signal was skipped, the next comes 200 ms later.
  for (int i = 0; i < 200 && sampler->statistics().samples == 0; ++i)
    Burn(10ms);
  CHECK(sampler->statistics().samples > 0);
}

#endif

TEST_CASE("a sample has the name that its thread had then") {
  TestRecorder recorder;
  const auto walker = std::make_shared<PcWalker>();
  const auto sampler =
      StartSampler(recorder, {.walker = walker, .interval = 4ms});
  std::latch stopped(1);
  std::latch named(1);
  const std::jthread idle = NamedThread("idle", [&] {
    named.count_down();
    stopped.wait();
  });
  named.wait();
  NamedThread("steady", [&] {
    sampler->AddCurrentThread();
    const auto take_samples = [](int count) {
      while (count-- > 0) {
        for (sampled_pc = 0; sampled_pc == 0;) Burn(50us);
      }
    };
    take_samples(70);
    for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h"}) {
      pthread_setname_np(pthread_self(), name);
      take_samples(1);
    }
  }).join();
  sampler->Stop();
  stopped.count_down();
  std::map<std::string, int> events;
  for (const ReadEvent& event :
       ReadWith(Reader::kJdk25, recorder.Finish()).events)
    ++events[event.type + " " + event.thread.value_or(ReadThread{}).os_name];
  for (const char name : std::string("abcdefgh"))
    CHECK(events[std::string("jdk.ExecutionSample ") + name] >= 1);
  CHECK(events["jfrw.Thread idle"] + events["jdk.ExecutionSample idle"] >= 1);
  CHECK(events["jfrw.Thread idle"] <= 1);
}

}  // namespace
}  // namespace jfrw::test
