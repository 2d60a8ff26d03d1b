#include <algorithm>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <map>
#include <random>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "jfrw/jfrw.h"
#include "samplers/lock/lock_sampler.h"
#include "samplers/lock/open_waits.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;
using Lines = std::vector<std::string>;
constexpr char kEnter[] = "jdk.JavaMonitorEnter";

// The clock counts microseconds and stands still, so a test chooses the length
// of a wait by its start.
constexpr int64_t kPresent = 1'000'000'000;
int64_t ReadClock(void* /*context*/) { return kPresent; }

struct Fixture {
  explicit Fixture(const LockSamplerOptions& options)
      : recorder(Options()),
        sampler(Must(LockSampler::Start(*recorder.operator->(), options))) {}

  RecorderOptions Options() {
    RecorderOptions options = WithNumberResolver();
    options.clock = Must(Clock::Custom("still", ReadClock, nullptr, 1'000'000));
    options.log = [this](LogLevel, std::string_view line) {
      log.emplace_back(line);
    };
    return options;
  }

  void Wait(int64_t micros, const LockInfo& info) const {
    if (const auto wait = sampler->End(sampler->Begin() - micros, info.id))
      sampler->Record(*wait, info);
  }

  Recording Finish() {
    sampler->Stop();
    return ReadWith(Reader::kJdk25, recorder.Finish());
  }

  Lines log;
  TestRecorder recorder;
  std::unique_ptr<LockSampler> sampler;
};

std::map<int64_t, int64_t> MicrosByLock(const Recording& recording) {
  std::map<int64_t, int64_t> micros;
  for (const ReadEvent& event : recording.OfType(kEnter))
    micros[event.Int("address")] += event.Int("duration");
  return micros;
}

TEST_CASE("a long wait is always recorded, with all that is known of it") {
  Fixture test({.threshold = 1ms});
  const Thread owner{.name = "holder", .id = 7};
  const Thread waiter{.name = "green", .id = 8};
  const Frame stack[] = {{1, 10}, {2, 20}};
  for (int i = 0; i < 100; ++i)
    test.Wait(1000 + i, {42, "app/Lock", &owner, &waiter, stack, i % 2 == 0});
  const auto events = test.Finish().OfType(kEnter);
  REQUIRE(events.size() == 100);
  int64_t micros = 1099;  // The longest began first.
  for (const ReadEvent& event : events) {
    CHECK(event.Int("startTime") == kPresent - micros);
    CHECK(event.Int("duration") == micros--);
    CHECK(event.Int("address") == 42);
    CHECK(event.Text("monitorClass") == "app.Lock");
    CHECK(event.Text("previousOwner") == "holder");
    CHECK(event.thread.value_or(ReadThread{}).java_name == "green");
    CHECK(event.stack.at(1).method == "f2");
  }
  CHECK(test.log.empty());
}

TEST_CASE("short waits of many threads add up for each lock, hot or rare") {
  Fixture test({.threshold = 1ms});
  // In step with each other, which would starve one lock of a shared counter.
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int i = 0; i < 10'000; ++i) {
        test.Wait(97, {1, "Hot"});
        test.Wait(3, {2, "Brief"});
        if (i % 2000 == 0) test.Wait(151, {3, "Rare"});
        if (i % 100 == 0) test.Wait(i % 200 == 0 ? 999 : 5000, {4, "Mixed"});
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  const auto micros = MicrosByLock(test.Finish());
  CHECK(std::abs(micros.at(1) - 3'880'000) < 1000);
  CHECK(std::abs(micros.at(2) - 120'000) < 1000);
  CHECK(std::abs(micros.at(3) - 3020) < 1000);
  CHECK(std::abs(micros.at(4) - 1'199'800) < 1000);
}

TEST_CASE("parks can be jdk.ThreadPark, and a threshold of 0 keeps all") {
  Fixture test({.threshold = 0ns, .park_events = true});
  test.Wait(1, {.id = 1, .class_name = "Sync", .parked = true});
  test.Wait(0, {.id = 2, .class_name = "Monitor"});
  const Recording recording = test.Finish();
  const auto parks = recording.OfType("jdk.ThreadPark");
  REQUIRE(parks.size() == 1);
  CHECK(parks[0].Text("parkedClass") == "Sync");
  CHECK(parks[0].Int("duration") == 1);
  CHECK(parks[0].Int("address") == 1);
  CHECK(MicrosByLock(recording) == std::map<int64_t, int64_t>{{2, 0}});
}

TEST_CASE("a recording without contention says so once, and is valid") {
  Fixture idle({});
  idle.sampler->Stop();
  idle.Wait(5000, {1, "Late"});
  CHECK(idle.Finish().Count(kEnter) == 0);
  CHECK(idle.log == Lines{"no lock contention was seen"});

  Fixture slight({});
  slight.Wait(0, {1, "Slight"});
  slight.sampler->Stop();
  REQUIRE(slight.log.size() == 1);
  CHECK(slight.log[0].ends_with("less than the threshold"));
}

TEST_CASE("the C ABI records the same, and refuses mistakes") {
  const TempDir dir;
  const std::string path = dir.Path("c.jfr");
  Lines log;
  const jfrw_options options{
      .size = sizeof options,
      .context = &log,
      .path = path.c_str(),
      .clock = "still",
      .read_clock = ReadClock,
      .ticks_per_second = 1'000'000,
      .resolve = [](void*, jfrw_frame,
                    jfrw_frame_info* info) { info->method = "site"; },
      .log =
          [](void* lines, jfrw_log_level, const char* line) {
            static_cast<Lines*>(lines)->emplace_back(line);
          }};
  jfrw_error error;
  jfrw_recorder* recorder = nullptr;
  REQUIRE(jfrw_start(&options, &recorder, &error) == JFRW_OK);
  jfrw_lock_sampler* sampler = nullptr;
  jfrw_lock_options locks{.size = sizeof locks, .threshold_nanos = -1};
  CHECK(jfrw_lock_start(recorder, &locks, &sampler, &error) ==
        JFRW_INVALID_ARGUMENT);
  CHECK(std::string_view(error.message).ends_with("from 0 to 1 hour"));

  locks.threshold_nanos = 0;  // The default, 10 us.
  REQUIRE(jfrw_lock_start(recorder, &locks, &sampler, &error) == JFRW_OK);
  jfrw_lock_stop(sampler);
  jfrw_lock_free(sampler);
  REQUIRE(jfrw_lock_start(recorder, &locks, &sampler, &error) == JFRW_OK);

  const jfrw_thread_info holder{
      .size = sizeof holder, .name = "holder", .id = 7};
  jfrw_thread* owner = nullptr;
  REQUIRE(jfrw_thread_new(&holder, &owner, &error) == JFRW_OK);
  const jfrw_frame frame{1, 0};
  const jfrw_lock_info info{sizeof info, 5, "Lock", owner, nullptr, &frame, 1};
  const int64_t now = jfrw_lock_begin(sampler);
  CHECK(jfrw_lock_end(sampler, now - 777, &info) == JFRW_OK);
  int chosen = 0;
  for (int i = 0; i < 100; ++i)
    chosen += jfrw_lock_end(sampler, now - 3, &info) == JFRW_OK ? 1 : 0;
  CHECK(chosen == 30);
  CHECK(jfrw_lock_end(sampler, now - 777, nullptr) == JFRW_INVALID_ARGUMENT);
  CHECK(jfrw_lock_end(nullptr, now - 777, &info) == JFRW_NOT_RECORDED);
  jfrw_lock_stop(sampler);
  CHECK(jfrw_lock_end(sampler, now - 777, &info) == JFRW_NOT_RECORDED);
  CHECK(jfrw_stop(recorder, &error) == JFRW_OK);
  jfrw_lock_free(sampler);
  jfrw_thread_free(owner);
  jfrw_free(recorder);

  CHECK(log.size() == 2);  // The other is about the null.
  CHECK(std::ranges::count(log, "no lock contention was seen") == 1);
  const Recording recording = ReadWith(Reader::kJdk25, path);
  CHECK(MicrosByLock(recording) == std::map<int64_t, int64_t>{{5, 1077}});
  const ReadEvent first = recording.OfType(kEnter).at(0);
  CHECK(first.Text("monitorClass") == "Lock");
  CHECK(first.Text("previousOwner") == "holder");
  CHECK(first.stack.at(0).method == "site");
}

TEST_CASE("Mission Control reads each piece of overlapping waits once") {
  static std::atomic<int64_t> now;
  now = 1;
  TestRecorder recorder({.clock = Must(Clock::Custom(
                             "test", [](void*) { return now += 1000; }, nullptr,
                             1'000'000'000))});
  internal::OpenWaits<uint64_t> waits(*recorder);
  Must(waits.Prepare({.threshold = 0ns}));
  for (uint64_t id = 0; id < 8; ++id) REQUIRE(waits.Open(id));
  std::mt19937 random(1);
  std::vector<LockWait> pieces;
  while (pieces.size() < 30000) {
    waits.WritePending(FlushReason::kDump, [&](uint64_t /*id*/, auto claim) {
      if (random() % 3 == 0) pieces.push_back(claim().value());
    });
  }
  // Threads' buffers are not drained in order of time.
  constexpr size_t kBatch = 128;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (i % kBatch == 0 && i + kBatch <= pieces.size()) {
      std::ranges::shuffle(std::span(pieces).subspan(i, kBatch), random);
      Must(recorder->Flush());
    }
    waits.Record(pieces[i], {.id = i});
  }
  waits.Stop();
  const auto events = ReadWith(Reader::kJmc, recorder.Finish()).OfType(kEnter);
  std::set<int64_t> distinct;
  for (const ReadEvent& event : events) distinct.insert(event.Int("address"));
  CHECK(events.size() == pieces.size());
  CHECK(distinct.size() == pieces.size());
}

}  // namespace
}  // namespace jfrw::test
