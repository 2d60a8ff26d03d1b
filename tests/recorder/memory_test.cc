#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "recorder/memory_budget.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

TEST_CASE("nobody can take an account's floor, but the writer may use it") {
  MemoryBudget budget(3750);
  MemoryAccount timers(budget, "timers", /*floor=*/1000);
  {
    MemoryAccount waits(budget, "waits", /*floor=*/0);
    CHECK(budget.unreserved() == 3750);
    CHECK(waits.TryReserve(2000));
    CHECK_FALSE(waits.TryReserve(1));
    CHECK_FALSE(budget.TryReserve(1));
    CHECK(timers.TryReserve(1000));
    CHECK(budget.unreserved() == 750);
    CHECK(timers.Reserve(1).message() ==
          "the memory limit leaves no room for timers; raise memlimit");
    timers.Release(1000);
    CHECK_FALSE(waits.TryReserve(1));
  }
  CHECK(timers.TryReserve(3000));
}

TEST_CASE("an account keeps to its ceiling, and to what a charge has left") {
  MemoryBudget budget(3750);
  MemoryAccount small(budget, "small", /*floor=*/0, /*ceiling=*/100);
  CHECK_FALSE(small.TryReserve(101));
  budget.Charge(5000);
  CHECK(budget.unreserved() == 0);
  CHECK_FALSE(small.TryReserve(1));
  budget.Release(3250);
  // Of the 1250 that are left, a large floor spares a fifth of the budget.
  MemoryAccount large(budget, "large", /*floor=*/1000);
  MemoryAccount late(budget, "late", /*floor=*/200);
  CHECK_FALSE(budget.TryReserve(551));
  CHECK(budget.TryReserve(550));
  CHECK(late.TryReserve(200));
  CHECK_FALSE(large.TryReserve(501));
  CHECK(large.TryReserve(500));
}

TEST_CASE("threads that race across a floor leave the budget whole") {
  MemoryBudget budget(3750);
  {
    MemoryAccount account(budget, "raced", /*floor=*/150);
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int t = 0; t < 4; ++t) {
      threads.emplace_back([&] {
        for (int i = 0; i < 50'000; ++i) {
          if (account.TryReserve(100)) account.Release(100);
        }
      });
    }
  }
  CHECK(budget.unreserved() == 3750);
  CHECK(budget.TryReserve(3000));
  CHECK_FALSE(budget.TryReserve(1));
}

TEST_CASE("planned memory is there with every output") {
  constexpr size_t kPlanned = 12 << 20;
  const TempDir dir;
  for (const Output& output : std::vector<Output>{
           FileOutput{dir.Path("a.jfr")}, FileOutput{dir.Path("a.jfr.zst")},
           RepositoryOutput{dir.Path("repository")}}) {
    CAPTURE(output.index());
    const auto recorder =
        Must(Recorder::Start({.output = output, .planned_memory = kPlanned}));
    CHECK(recorder->memory().TryReserve(kPlanned));
  }
}

TEST_CASE("a flood of deep events displaces no sample") {
  struct Held : NumberResolver {
    void Begin(MemoryBudget& /*memory*/) noexcept override {
      released.wait(false);
    }
    std::atomic<bool> released{false};
  };
  const auto writer = std::make_shared<Held>();
  TestRecorder recorder({.resolver = writer});
  const auto deep =
      Must(recorder->Declare<>({.name = "test.Deep", .stack = true}));
  const auto sample = recorder.DeclareSamples();
  const std::vector<Frame> stack(2000, {1});
  while (deep.CommitWith({.stack = stack})) {
  }
  const bool stored = sample.CommitWith({.stack = stack, .from_signal = true},
                                        ThreadState::kDefault);
  writer->released.store(true);
  writer->released.notify_all();
  CHECK(stored);
}

}  // namespace
}  // namespace jfrw::test
