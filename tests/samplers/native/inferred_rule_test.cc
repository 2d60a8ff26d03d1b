#include "samplers/native/inferred_rule.h"

#include <zstd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "samplers/native/unwinder.h"
#include "tests/samplers/cpu/sampling.h"

namespace jfrw::test {

namespace {

using native::Cursor;
using native::Unwinder;

// At each frame, compares the inferred caller with the one from .eh_frame.
class ComparingWalker : public StackWalker {
 public:
  WalkResult Walk(const ucontext_t& context,
                  std::span<Frame> frames) noexcept override {
    Cursor known(context);
    native::InferenceState state;
    for (Cursor inferred = known;
         unwinder_->Step(known, frames[0]) == Unwinder::Result::kMoved;
         inferred = known) {
      const uintptr_t pc = inferred.pc;
      const bool moved = Unwinder::Apply(native::InferRule(inferred, state),
                                         inferred) == Unwinder::Result::kMoved;
      const bool agrees =
          inferred.pc == known.pc &&
          (inferred.sp_is_lower_bound ? inferred.sp <= known.sp
                                      : inferred.sp == known.sp);
      ++(!moved ? unknown : agrees ? right : wrong);
      if (moved && !agrees) last_wrong = pc;
    }
    return {};
  }

  std::atomic<int> right = 0;
  std::atomic<int> unknown = 0;
  std::atomic<int> wrong = 0;
  std::atomic<uintptr_t> last_wrong = 0;

 private:
  const std::unique_ptr<Unwinder> unwinder_ = Must(Unwinder::Create({}));
};

TEST_CASE("inferred callers agree with .eh_frame in optimized code") {
  const std::string input = ReadFile("/proc/self/exe").substr(0, 50'000);
  std::string output(ZSTD_compressBound(input.size()), '\0');
  const auto walker = std::make_shared<ComparingWalker>();
  const TestRecorder recorder;
  const auto sampler = StartSampler(
      recorder, {.walker = walker, .interval = std::chrono::milliseconds(4)});
  for (int round = 0; sampler->statistics().samples < 500; ++round) {
    ZSTD_compress(output.data(), output.size(), input.data(), input.size(),
                  1 + round % 19);
    std::multiset<std::string> numbers;
    for (int i = 0; i < 10'000; ++i) numbers.insert(std::to_string(i / 7.0));
  }
  sampler->Stop();
  CAPTURE(walker->right.load(), walker->unknown.load(),
          walker->last_wrong.load());
  CHECK(walker->wrong == 0);
  CHECK(walker->right > walker->unknown);
}

}  // namespace

}  // namespace jfrw::test
