// Nothing here depends on where a signal lands, so it also runs under
// ThreadSanitizer.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <string>
#include <thread>
#include <vector>

#include "base/thread.h"
#include "catch2/catch_test_macros.hpp"
#include "samplers/lock/lock_sampler.h"
#include "samplers/wall/wall_sampler.h"
#include "tests/samplers/cpu/sampling.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a context is OpenTelemetry's record") {
  const auto bytes =
      std::bit_cast<std::array<char, sizeof(TraceContext)>>(TraceContext(
          0x3031323334353637, 0x3839616263646566, 0x4142434445464748, "op"));
  CHECK(std::string(bytes.data(), 32) ==
        std::string("0123456789abcdefABCDEFGH\1\0\4\0\0\2op", 32));
}

TEST_CASE("a name of any length is kept or cut at a character") {
  std::string name;
  while (name.size() <= kMaxSpanNameBytes) {
    SetTraceContext(0, 0, 1, name);
    REQUIRE(CurrentTraceContext().span_name() == name);
    name += static_cast<char>('a' + name.size() % 23);
  }
  name.replace(kMaxSpanNameBytes - 1, 2, "\u00e9");
  SetTraceContext(0, 0, 1, name);
  CHECK(CurrentTraceContext().span_name() ==
        name.substr(0, kMaxSpanNameBytes - 1));
  SetTraceContext(0, 0, 0, "");
  CHECK(CurrentTraceContext().empty());
}

TEST_CASE("a context ends with its thread and survives a fork") {
  pid_t ended = 0;
  std::jthread([&] {
    ended = internal::CurrentThreadId();
    SetTraceContext(1, 2, 3, "ended");
  }).join();
  CHECK(internal::TraceContextOf(ended).empty());
  SetTraceContext(1, 2, 4, "forked");
  const pid_t child = fork();
  if (child == 0)
    _exit(static_cast<int>(internal::TraceContextOf(getpid()).span_id()));
  ClearTraceContext();
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(WEXITSTATUS(status) == 4);
}

std::string RecordContexts(TestRecorder& recorder) {
  const std::array<Frame, 1> stack = {{{1}}};
  const auto sample = recorder.DeclareSamples();
  const auto locks = Must(LockSampler::Start(*recorder, {.threshold = 0ns}));
  const Thread other{.name = "other", .id = 5, .os_id = 5};
  const TraceContext given(7, 8, 9, "given");
  const auto commit = [&](const Thread* thread, const TraceContext* context) {
    const int64_t now = recorder->clock().Now();
    sample.CommitWith({.stack = stack, .thread = thread, .context = context},
                      ThreadState::kDefault);
    locks->Record({now, now + 5}, {.class_name = "Lock",
                                   .waiter = thread,
                                   .stack = stack,
                                   .context = context});
  };
  commit(nullptr, nullptr);
  SetTraceContext(UINT64_MAX, uint64_t{1} << 63, UINT64_MAX - 1,
                  "GET /caf\u00e9");
  commit(nullptr, nullptr);
  recorder.Rotate();
  commit(&other, nullptr);
  commit(&other, &given);
  ClearTraceContext();
  return recorder.Finish();
}

TEST_CASE("every reader takes the context of samples and lock waits") {
  TestRecorder recorder(
      WithNumberResolver({.chunk_size = kMinChunkSize, .trace_context = true}));
  const std::string path = RecordContexts(recorder);
  ReadEverywhere(path);
  for (const Reader reader : {Reader::kJdk17, Reader::kJmc, Reader::kGrafana}) {
    const Recording recording = ReadWith(reader, path);
    for (const char* type : {"jdk.ExecutionSample", "jdk.JavaMonitorEnter"}) {
      CAPTURE(reader, type);
      const std::vector<ReadEvent> events = recording.OfType(type);
      REQUIRE(events.size() == 4);
      CHECK(events[0].Int("spanId") == 0);
      CHECK(events[1].Int("spanId") == -2);
      CHECK(events[1].Int("traceIdHi") == -1);
      CHECK(events[1].Int("traceIdLo") == INT64_MIN);
      CHECK(events[2].Int("spanId") == 0);
      CHECK(events[2].Int("spanName") == 0);
      CHECK(events[3].Int("spanId") == 9);
      CHECK(events[3].Int("spanName") != events[1].Int("spanName"));
      if (reader != Reader::kGrafana)
        CHECK(events[1].Text("spanNameText") == "GET /caf\u00e9");
    }
  }
}

TEST_CASE("without the option a file has no context") {
  TestRecorder recorder(WithNumberResolver());
  CHECK(ReadFile(RecordContexts(recorder)).find("spanId") == std::string::npos);
}

TEST_CASE("no sample has half of a context") {
  TestRecorder recorder({.trace_context = true});
  const auto cpu = StartSampler(recorder, {.interval = 1ms});
  const auto wall = Must(WallSampler::Start(
      *recorder,
      {.walker = std::make_shared<OneFrameWalker>(), .interval = 500us}));
  const auto name_of = [](int64_t span) {
    return std::string(1 + span % 100, static_cast<char>('a' + span % 26));
  };
  std::vector<std::string> names(1300);
  for (size_t i = 0; i < names.size(); ++i)
    names[i] = name_of(static_cast<int64_t>(i));
  for (int round = 0; round < 20 || wall->statistics().running_samples < 300;
       ++round) {
    std::vector<std::jthread> threads(3);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        wall->AddCurrentThread();
        for (uint64_t span = 1; span < 200'000; ++span) {
          SetTraceContext(~span, 3 * span, span, names[span % names.size()]);
          if (span % 50'000 == 0) std::this_thread::sleep_for(2ms);
        }
        if (round % 2 == 0) wall->RemoveCurrentThread();
      });
    }
    if (round % 5 == 0) Must(recorder->Flush());
  }
  int with_context = 0;
  for (const ReadEvent& event :
       ReadWith(Reader::kJdk25, recorder.Finish()).events) {
    if (!event.fields.contains("spanId") || event.Int("spanId") == 0) continue;
    const int64_t span = event.Int("spanId");
    REQUIRE(event.Int("traceIdHi") == ~span);
    REQUIRE(event.Int("traceIdLo") == 3 * span);
    REQUIRE(event.Text("spanNameText") == name_of(span));
    ++with_context;
  }
  CHECK(with_context > 0);
}

}  // namespace
}  // namespace jfrw::test
