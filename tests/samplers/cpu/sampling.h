#ifndef JFRW_TESTS_SAMPLERS_CPU_SAMPLING_H_
#define JFRW_TESTS_SAMPLERS_CPU_SAMPLING_H_

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <string>
#include <thread>

#include "clocks/posix_clock.h"
#include "samplers/cpu/cpu_sampler.h"
#include "tests/recorder/test_recorder.h"

namespace jfrw::test {

inline std::chrono::nanoseconds ThreadCpu() {
  return std::chrono::nanoseconds(internal::ReadNanos(CLOCK_THREAD_CPUTIME_ID));
}

// Uses that much of the calling thread's CPU time, nearly all in user code. It
// seldom reads its CPU clock, because on a busy machine each reading lets the
// scheduler switch threads just ahead of the tick.
inline void Burn(std::chrono::nanoseconds time) {
  const auto end = ThreadCpu() + time;
  for (auto left = time; left.count() > 0; left = end - ThreadCpu()) {
    const int64_t until = internal::ReadNanos(CLOCK_MONOTONIC) + left.count();
    while (internal::ReadNanos(CLOCK_MONOTONIC) < until) {
      for (int i = 0; i < 20'000; ++i) asm volatile("");
    }
  }
}

// A thread that has a name from its first instruction of `body`.
template <typename Body>
std::jthread NamedThread(const char* name, Body body) {
  return std::jthread([=] {
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

// Gives every sample the one frame {1, 0}.
class OneFrameWalker : public StackWalker {
 public:
  WalkResult Walk(const ucontext_t& /*context*/,
                  std::span<Frame> frames) noexcept override {
    frames[0] = {1, 0};
    return {.depth = 1};
  }
};

inline std::unique_ptr<CpuSampler> StartSampler(
    const TestRecorder& recorder, CpuSamplerOptions options = {}) {
  if (options.walker == nullptr)
    options.walker = std::make_shared<OneFrameWalker>();
  return Must(CpuSampler::Start(*recorder.operator->(), options));
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SAMPLERS_CPU_SAMPLING_H_
