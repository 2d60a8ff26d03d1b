#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "samplers/core/context.h"
#include "samplers/native/code_map.h"
#include "samplers/native/native_stacks.h"
#include "tests/recorder/test_recorder.h"
#include "tests/samplers/native/generated.h"
#include "tests/samplers/native/subjects.h"

namespace jfrw::test {

namespace {

std::shared_ptr<NativeStacks> stacks;
std::vector<void*> chain;

struct Step {
  uintptr_t pc;
  Frame frames[64];
  WalkResult result;
};
std::vector<Step> steps;

// Walks from every instruction of the chain.
void SingleStepChain() {
  steps.clear();
  steps.reserve(1000);
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t*, void* given) {
    const auto& context = *static_cast<ucontext_t*>(given);
    Step& step = steps.emplace_back();
    step.pc = internal::ProgramCounterOf(context);
    step.result = stacks->Walk(context, step.frames);
  };
  struct sigaction before = {};
  sigaction(SIGTRAP, &action, &before);
  subject::SingleStep([] { CallChain(chain.data()); });
  sigaction(SIGTRAP, &before, nullptr);
}

struct Kind {
  std::string_view code;
  std::vector<UnwindRow> rows;
};

// Runs `kinds` as a chain, in which function N has the id N. Checks that each
// whole stack is right, and returns how many walks failed.
size_t FailuresIn(const std::vector<Kind>& kinds, bool registered = true) {
  stacks = Must(NativeStacks::Create());
  const NativeFunction caller =
      Must(stacks->FunctionAt(reinterpret_cast<void*>(CallChain)));
  std::deque<Generated> code;
  chain.clear();
  for (const Kind& kind : kinds) {
    const Generated& each = code.emplace_back(kind.code);
    chain.push_back(each.start());
    if (!registered) continue;
    Must(stacks->RegisterCode(
        {each.start(), each.size(), code.size(), kind.rows}));
  }
  chain.push_back(reinterpret_cast<void*>(subject::Nothing));
  SingleStepChain();

  size_t failures = 0;
  size_t seen = 0;
  for (const Step& step : steps) {
    const auto running = std::ranges::find_if(code, [&](const Generated& each) {
      return step.pc - reinterpret_cast<uintptr_t>(each.start()) < each.size();
    });
    if (running == code.end()) continue;
    ++seen;
    failures += step.result.failed ? 1 : 0;
    if (step.result.failed) continue;
    const size_t depth = running - code.begin() + 1;
    CAPTURE(depth, step.pc % 4096);
    for (size_t i = 0; i < depth; ++i) {
      if (registered) CHECK(step.frames[i].id == depth - i);
      if (!registered)
        CHECK(stacks->Resolve(step.frames[i]).method == "[unknown code]");
    }
    if (registered) CHECK(step.frames[0].detail == step.pc % 4096);
    CHECK(caller.Contains(step.frames[depth]));
    CHECK(stacks->Resolve(step.frames[step.result.depth - 1]).method ==
          "_start");
  }
  REQUIRE(seen > 5 * kinds.size());
  return failures;
}

TEST_CASE("generated code is unwound from every instruction without rows") {
  std::vector<Kind> kinds = {{WithFramePointer()}, {WithoutFramePointer()}};
  for (const std::string_view code : OtherFrames()) kinds.push_back({code});
  kinds.push_back({WithoutFramePointer()});
  CHECK(FailuresIn(kinds) == 0);
  CHECK(FailuresIn(kinds, /*registered=*/false) == 0);
}

TEST_CASE("a caller's frame pointer is not taken for the callee's") {
  CHECK(FailuresIn({{WithFramePointer()},
                    {WithComputedJump()},
                    {WithoutFramePointer()}}) > 0);
}

TEST_CASE("an epilogue with the return address in a register skips no caller") {
  CHECK(FailuresIn({{WithFramePointer()}, {WithReturnAddressInScratch()}}) ==
        1);
}

TEST_CASE("the frame pointer leads out of code whose way out is hidden") {
  stacks = Must(NativeStacks::Create());
  const Generated code(WithFramePointerAndComputedJump());
  static Frame frames[64];
  static WalkResult result;
  chain.assign(3, code.start());
  chain.push_back(reinterpret_cast<void*>(
      +[] { result = stacks->WalkFromCaller(frames); }));
  CallChain(chain.data());
  REQUIRE(!result.failed);
  const NativeFunction caller =
      Must(stacks->FunctionAt(reinterpret_cast<void*>(CallChain)));
  const Frame* const found = std::ranges::find_if(
      frames, [&](Frame each) { return caller.Contains(each); });
  REQUIRE(found - frames >= 4);
  REQUIRE(found - frames < static_cast<ptrdiff_t>(result.depth));
  CHECK(std::ranges::count(frames, found[-1]) == 3);
  CHECK(stacks->Resolve(frames[result.depth - 1]).method == "_start");
}

TEST_CASE("rows unwind code whose callers cannot be inferred") {
  CHECK(FailuresIn({{WithFramePointer(), RowsWithFramePointer()},
                    {WithComputedJump(), RowsWithComputedJump()},
                    {WithoutFramePointer()}}) == 0);
}

TEST_CASE("deep recursion in long generated code is walked to its root") {
  stacks = Must(NativeStacks::Create());
  const Generated code(WithThousandsOfInstructions());
  static Frame frames[2048];
  static WalkResult result;
  chain.assign(2000, code.start());
  chain.push_back(reinterpret_cast<void*>(
      +[] { result = stacks->WalkFromCaller(frames); }));
  CallChain(chain.data());
  CHECK(!result.failed);
  CHECK(std::ranges::count(frames, frames[100]) == 2000);
}

TEST_CASE("ill-formed and overlapping code is refused") {
  stacks = Must(NativeStacks::Create());
  const char text[100] = {};
  const auto add = [&](size_t at, size_t length,
                       std::vector<UnwindRow> rows = {}) {
    return stacks->RegisterCode({text + at, length, 1, rows}).ok();
  };
  CHECK(add(10, 10));
  CHECK((!add(10, 1) && !add(19, 5) && !add(5, 6) && !add(0, 100)));
  CHECK((add(20, 1) && add(9, 1)));
  CHECK((!add(50, 0) && !add(50, size_t{1} << 32)));
  CHECK(!add(50, 10, {{10, 16}}));
  CHECK(!add(50, 10, {{2, 16}, {2, 32}}));
  CHECK((!add(50, 10, {{0, 12}}) && !add(50, 10, {{0, 16, 8}})));
  CHECK(!stacks->UnregisterCode(text + 11).ok());
  CHECK(stacks->UnregisterCode(text + 10).ok());
  CHECK(add(12, 3));
}

TEST_CASE("100,000 blobs fit the default limit and more are refused") {
  const auto native = Must(NativeStacks::Create());
  TestRecorder recorder({.resolver = native});
  Must(recorder->Flush());
  const size_t before = recorder->memory().unreserved();
  const auto address = [](size_t i) {
    return reinterpret_cast<void*>(64 * (i + 1));
  };
  size_t count = 0;
  absl::Status status;
  while ((status = native->RegisterCode({address(count), 64, count})).ok())
    ++count;
  CHECK(absl::IsResourceExhausted(status));
  CHECK(count >= 100'000);
  CHECK(count * 48 < recorder->memory_limit());
  while (count > 0) Must(native->UnregisterCode(address(--count)));
  CHECK(recorder->memory().unreserved() == before);
}

TEST_CASE("searches beside changes find the code that stays") {
  native::CodeMap map;
  constexpr uint64_t kBlobs = 64;
  for (uint64_t i = 2; i < kBlobs; i += 2) Must(map.Add({16 * i, 16, i}));
  std::atomic<int> searching = 2;
  std::atomic<int> wrong = 0;
  const auto search = [&] {
    for (uint64_t round = 0; round < 3'000'000; ++round) {
      const uint64_t i = 1 + round % (kBlobs - 1);
      const auto found = map.Find(16 * i + 3);
      if (found ? found->code.id != i : i % 2 == 0) ++wrong;
    }
    --searching;
  };
  const std::jthread threads[] = {std::jthread(search), std::jthread(search)};
  while (searching > 0) {
    for (uint64_t i = 1; i < kBlobs; i += 2) Must(map.Add({16 * i, 16, i}));
    for (uint64_t i = 1; i < kBlobs; i += 2) Must(map.Remove(16 * i));
  }
  CHECK(wrong == 0);
}

}  // namespace

}  // namespace jfrw::test
