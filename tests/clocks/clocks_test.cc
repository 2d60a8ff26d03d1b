#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <future>
#include <thread>

#include "base/thread.h"
#include "clocks/clock.h"
#include "clocks/thread_cpu_clock.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"

namespace {
std::atomic<int64_t> latest_deadline{0};
}

// Takes the place of libc's, to show what a clock has waited for.
// NOLINTNEXTLINE(readability-*): libc's names.
extern "C" int clock_nanosleep(clockid_t id, int flags, const timespec* until,
                               timespec* left) {
  if (flags == TIMER_ABSTIME)
    latest_deadline = std::max<int64_t>(
        latest_deadline, until->tv_sec * 1'000'000'000 + until->tv_nsec);
  return syscall(SYS_clock_nanosleep, id, flags, until, left) == 0 ? 0 : errno;
}

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

int64_t Nanos(clockid_t id) {
  timespec time{};
  clock_gettime(id, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

bool Says(const absl::Status& status, std::string_view words) {
  return status.message().find(words) != std::string_view::npos;
}

Clock TscOrSkip() {
  const auto clock = Clock::Named("tsc");
  if (absl::IsFailedPrecondition(clock.status())) SKIP(clock.status());
  return Must(clock);
}

// Counts microseconds from an hour in the future, so its ticks are negative.
Clock CountdownClock() {
  static int64_t zero = Nanos(CLOCK_MONOTONIC) + 3'600'000'000'000;
  const auto read = [](void* context) -> int64_t {
    return (Nanos(CLOCK_MONOTONIC) - *static_cast<int64_t*>(context)) / 1000;
  };
  return Must(Clock::Custom("countdown", read, &zero, 1'000'000));
}

TEST_CASE("the system's clocks tick as clock_gettime does, with no offset") {
  const std::pair<Clock, clockid_t> clocks[] = {
      {Clock(), CLOCK_MONOTONIC},
      {Must(Clock::Named("monotonic")), CLOCK_MONOTONIC},
      {Must(Clock::Named("monotonic_raw")), CLOCK_MONOTONIC_RAW},
      {Must(Clock::Named("boottime")), CLOCK_BOOTTIME}};
  for (const auto& [clock, id] : clocks) {
    CAPTURE(clock.name());
    const int64_t before = Nanos(id);
    const int64_t ticks = clock.Now();
    CHECK(ticks <= Nanos(id));
    CHECK(ticks >= before);
    CHECK(clock.TicksPerSecond() == 1'000'000'000);
  }
}

TEST_CASE("a clock's name may vary in case and surrounding space") {
  CHECK(Must(Clock::Named("MONOTONIC")).name() == "monotonic");
  CHECK(Must(Clock::Named(" Monotonic_Raw\t")).name() == "monotonic_raw");
  CHECK(Must(Clock::Named("BootTime\n")).name() == "boottime");
  for (const char* name : {"", "realtime", "mono tonic"}) {
    const absl::Status status = Clock::Named(name).status();
    CHECK(absl::IsInvalidArgument(status));
    CHECK(Says(status, '"' + std::string(name) + "\"; use monotonic, "));
  }
}

TEST_CASE("a custom clock has the caller's ticks and rate") {
  int64_t ticks = 42;
  const auto read = [](void* context) {
    return *static_cast<int64_t*>(context);
  };
  const Clock clock = Must(Clock::Custom("mine", read, &ticks, 4'000'000'000));
  CHECK(clock.Now() == 42);
  CHECK(clock.ToTicks(3ms) == 12'000'000);
  CHECK(clock.ToTicks(std::chrono::nanoseconds::max()) == INT64_MAX);
  CHECK(clock.ToTicks(std::chrono::nanoseconds::min()) == INT64_MIN);
  CHECK_FALSE(Clock::Custom("", read, &ticks, 1).ok());
  CHECK_FALSE(Clock::Custom("mine", nullptr, &ticks, 1).ok());
  CHECK_FALSE(Clock::Custom("mine", read, &ticks, 0).ok());
}

TEST_CASE("the tsc rate is within 20 ppm") {
  const Clock clock = TscOrSkip();
  // Ticks and nanoseconds, from the least disturbed of many tries.
  const auto read_both = [&] {
    std::pair<int64_t, int64_t> best;
    int64_t least = INT64_MAX;
    for (int i = 0; i < 1000; ++i) {
      const int64_t before = clock.Now();
      const int64_t nanos = Nanos(CLOCK_MONOTONIC);
      const int64_t spread = clock.Now() - before;
      if (spread < least) best = {before + spread / 2, nanos};
      least = std::min(least, spread);
    }
    return best;
  };
  const auto start = read_both();
  const int64_t rate = clock.TicksPerSecond();
  std::this_thread::sleep_for(300ms);
  const auto end = read_both();
  const double actual =
      1e9 * (end.first - start.first) / (end.second - start.second);
  CHECK(std::abs(rate / actual - 1) < 20e-6);
  CHECK(clock.TicksPerSecond() == rate);
}

TEST_CASE("starting with the tsc does not wait for its rate") {
  // An estimate sleeps until one moment, and the final rate until a later one.
  const Clock clock = TscOrSkip();
  REQUIRE(clock.ToTicks(1s) > 0);
  const int64_t for_estimate = latest_deadline;
  TestRecorder recorder({.clock = clock, .flush_period = 1h});
  Must(recorder->Declare({.name = "test.Timed", .timed = true}))
      .SetThreshold(1ms);
  CHECK(latest_deadline == for_estimate);
  REQUIRE(clock.TicksPerSecond() > 0);
  CHECK(latest_deadline > for_estimate);
}

TEST_CASE("an unstable tsc is refused with the reason") {
  using internal::CheckCpuCounterFrom;
  const std::string name(internal::DescribeCpuCounter().clock_source);
  CHECK(CheckCpuCounterFrom(true, "kvm-clock " + name + " \n").ok());
  CHECK(
      Says(CheckCpuCounterFrom(false, "tsc"), "constant rate; use monotonic"));
  CHECK(Says(CheckCpuCounterFrom(true, "hpet acpi_pm \n"),
             "unstable, and offers only hpet acpi_pm; use monotonic"));
  CHECK_FALSE(CheckCpuCounterFrom(true, name + "-early hyperv_" + name).ok());
}

TEST_CASE("recorders with different clocks run at once and agree on the time") {
  std::vector<Clock> clocks = {Clock(), CountdownClock()};
  if (const auto tsc = Clock::Named("tsc"); tsc.ok()) clocks.push_back(*tsc);
  std::vector<std::unique_ptr<TestRecorder>> recorders;
  recorders.reserve(clocks.size());
  for (const Clock& clock : clocks) {
    recorders.push_back(
        std::make_unique<TestRecorder>(RecorderOptions{.clock = clock}));
  }
  std::this_thread::sleep_for(50ms);  // So that a wrong rate shows.

  std::vector<std::string> paths;
  for (const auto& recorder : recorders) {
    const auto bounds = Must((*recorder)->Declare<int64_t, int64_t>(
        {"test.Bounds"}, {"wall"}, {"monotonic"}));
    const int64_t wall = Nanos(CLOCK_REALTIME);
    const int64_t monotonic = Nanos(CLOCK_MONOTONIC);
    bounds.Commit(wall, monotonic);
    bounds.Commit(Nanos(CLOCK_REALTIME), Nanos(CLOCK_MONOTONIC));
    bounds.Commit(Nanos(CLOCK_REALTIME), Nanos(CLOCK_MONOTONIC));
    paths.push_back(recorder->Finish());
  }

  for (const Reader reader : {Reader::kJdk25, Reader::kJmc}) {
    const std::vector<Recording> files = ReadAllWith(reader, paths);
    for (size_t i = 0; i < clocks.size(); ++i) {
      CAPTURE(reader, clocks[i].name());
      CHECK(files[i].OfType("jfrw.Clock").at(0).Text("name") ==
            clocks[i].name());
      // An event happened between its own readings and the next one's.
      const std::vector<ReadEvent> events = files[i].OfType("test.Bounds");
      REQUIRE(events.size() == 3);
      CHECK(events[1].start_nanos > events[1].Int("wall") - 1'000'000);
      CHECK(events[1].start_nanos < events[2].Int("wall") + 1'000'000);
      if (reader == Reader::kJdk25 && clocks[i].name() == "monotonic") {
        CHECK(events[1].Int("startTime") >= events[1].Int("monotonic"));
        CHECK(events[1].Int("startTime") <= events[2].Int("monotonic"));
      }
    }
  }
}

TEST_CASE("a thread's CPU clock is its own, whoever reads it") {
  std::promise<std::pair<pid_t, int64_t>> burnt;
  std::promise<void> release;
  std::thread thread([&] {
    while (Nanos(CLOCK_THREAD_CPUTIME_ID) < 20'000'000) {
    }
    burnt.set_value(
        {internal::CurrentThreadId(), Nanos(CLOCK_THREAD_CPUTIME_ID)});
    release.get_future().wait();
  });
  const auto [id, own_reading] = burnt.get_future().get();
  const ThreadCpuClock clock = Must(ThreadCpuClock::Of(thread.native_handle()));
  CHECK(ThreadCpuClock::OfKernelThread(id).id() == clock.id());

  const int64_t until = Nanos(CLOCK_THREAD_CPUTIME_ID) + 100'000'000;
  while (Nanos(CLOCK_THREAD_CPUTIME_ID) < until) {
  }
  const int64_t reading = clock.Read().value_or(0ns).count();
  CHECK(reading >= own_reading);
  CHECK(reading < own_reading + 50'000'000);

  release.set_value();
  thread.join();
  CHECK(Eventually([&] { return !clock.Read().has_value(); }));
  errno = EDOM;
  const bool keeps_errno = !clock.Read().has_value() && errno == EDOM;
  CHECK(keeps_errno);
}

}  // namespace
}  // namespace jfrw::test
