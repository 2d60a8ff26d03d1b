// Two kinds of signal meet commits, rotation, stops and thread exits. Nothing
// here depends on where a signal lands, so it also runs under ThreadSanitizer.

#include <sys/time.h>

#include <csignal>

#include "base/thread.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "tests/samplers/cpu/sampling.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

struct Source {
  void Commit(bool from_signal) {
    const bool stored =
        event.CommitWith({.from_signal = from_signal}, attempted++);
    ++(stored ? accepted : refused);
  }

  Event<int64_t> event;
  std::atomic<int64_t> attempted = 0;
  std::atomic<uint64_t> accepted = 0;
  std::atomic<uint64_t> refused = 0;
};

std::atomic<Source*> alarm_source = nullptr;

void MaskAlarm(int how) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(how, &alarm, nullptr);
}

void SetAlarm(suseconds_t micros) {
  const itimerval period{{0, micros}, {0, micros}};
  setitimer(ITIMER_REAL, &period, nullptr);
}

TEST_CASE("in a storm of signals every event is written or counted as lost") {
  const bool stop_recorder_in_storm = GENERATE(false, true);
  CAPTURE(stop_recorder_in_storm);
  MaskAlarm(SIG_BLOCK);  // Only the workers take it.
  TestRecorder recorder({.flush_period = 5ms,
                         .chunk_size = 64 << 10,
                         .log = [](LogLevel, std::string_view) {}});
  Source plain{Must(recorder->Declare<int64_t>({"test.Plain"}, {"number"}))};
  Source alarms{Must(recorder->Declare<int64_t>({"test.Alarm"}, {"number"}))};
  alarm_source = &alarms;
  struct sigaction action{};
  action.sa_handler = [](int) { alarm_source.load()->Commit(true); };
  action.sa_flags = SA_RESTART;
  REQUIRE(sigaction(SIGALRM, &action, nullptr) == 0);
  SetAlarm(200);

  uint64_t samples = 0;
  uint64_t lost_samples = 0;
  uint64_t accepted_before_stop = 0;
  constexpr int kRounds = 5;
  for (int round = 1; round <= kRounds; ++round) {
    const auto sampler = StartSampler(recorder, {.interval = 10us});
    const auto work = [&](int number) {
      MaskAlarm(SIG_UNBLOCK);
      if (number % 4 != 0) sampler->AddCurrentThread();
      for (int i = 0; i < 50; ++i) {
        plain.Commit(false);
        // Replaces an identity that the handler may be reading.
        sampler->NameThread(
            {.name = "worker", .os_id = internal::CurrentThreadId()});
        Burn(50us);
      }
      if (number % 2 == 0) sampler->RemoveCurrentThread();
    };
    std::array<std::jthread, 3> spawners;
    for (std::jthread& spawner : spawners) {
      spawner = std::jthread([&](const std::stop_token& stop) {
        for (int i = 0; !stop.stop_requested(); ++i)
          std::thread(work, i).join();
      });
    }
    const uint64_t alarms_before = alarms.accepted;
    CHECK(Eventually([&] {
      return sampler->statistics().samples >= 8'000 &&
             alarms.accepted >= alarms_before + 20;
    }));
    {
      const std::jthread second_stop([&] { sampler->Stop(); });
      sampler->Stop();
    }
    samples += sampler->statistics().samples;
    lost_samples += sampler->statistics().lost_samples;
    if (stop_recorder_in_storm && round == kRounds) {
      accepted_before_stop = plain.accepted + alarms.accepted;
      recorder.Finish();
    }
  }
  SetAlarm(0);

  const std::string path = recorder.Finish();
  CHECK(ChunkSizes(path).size() > 1);
  const Recording recording = ReadWith(Reader::kJdk25, path);
  CHECK(recording.Count("jdk.ExecutionSample") == samples);
  const uint64_t parsed =
      recording.Count("test.Plain") + recording.Count("test.Alarm");
  if (stop_recorder_in_storm) {
    CHECK(parsed >= accepted_before_stop);
    CHECK(parsed <= plain.accepted + alarms.accepted);
    return;
  }
  const uint64_t refused = plain.refused + alarms.refused;
  CHECK(static_cast<uint64_t>(plain.attempted + alarms.attempted) ==
        parsed + refused);
  // A lost sample is in a jdk.CPUTimeSamplesLost, or the recorder's own loss.
  uint64_t reported = 0;
  for (const ReadEvent& event : recording.OfType("jdk.CPUTimeSamplesLost")) {
    reported += event.Int("lostSamples");
  }
  const uint64_t dropped = recorder->statistics().events_lost;
  CHECK(dropped >= refused);
  CHECK(reported <= lost_samples);
  if (dropped == refused) CHECK(reported == lost_samples);
}

}  // namespace
}  // namespace jfrw::test
