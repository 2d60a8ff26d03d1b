// What must survive the boundaries between flushes and between chunks.

#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <map>

#include "recorder/recorder_access.h"
#include "recorder/writer/constants.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

constexpr char kSample[] = "jdk.ExecutionSample";

// A sample of function `n` on a thread that is named after it.
bool Sample(const Event<ThreadState>& samples, int64_t n) {
  const std::string name = "f" + std::to_string(n);
  const Thread thread{.name = name, .id = n + 1};
  const Frame stack[] = {{static_cast<uint64_t>(n), 1}, {0, 1}};
  return samples.CommitWith({.stack = stack, .thread = &thread},
                            ThreadState::kRunnable);
}

void CheckSamples(const Recording& recording, size_t count) {
  const auto samples = recording.OfType(kSample);
  CHECK(samples.size() == count);
  for (const ReadEvent& sample : samples) {
    const ReadThread& thread = sample.thread.value();
    REQUIRE(thread.java_name == "f" + std::to_string(thread.java_id - 1));
    REQUIRE(sample.stack.at(0).method == thread.java_name);
    REQUIRE(sample.stack.at(1).method == "f0");
  }
}

// Pads each name, so that a few hundred frames fill the recorder's tables.
class BulkyResolver : public NumberResolver {
 public:
  FrameInfo Resolve(Frame frame) override {
    FrameInfo info = NumberResolver::Resolve(frame);
    name_ = std::string(info.class_name).append(3000, 'x');
    info.class_name = name_;
    return info;
  }

 private:
  std::string name_;
};

int64_t WallNanos() {
  const auto now = std::chrono::system_clock::now();
  return std::chrono::nanoseconds(now.time_since_epoch()).count();
}

TEST_CASE("a recording without events opens, running or stopped") {
  TestRecorder recorder;
  const std::string running = recorder.Snapshot();
  const Recording stopped = ReadEverywhere(recorder.Finish());
  CHECK(stopped.Count("jdk.ActiveRecording") == 1);
  CHECK(stopped.OfType("jfrw.Clock").at(0).Text("name") == "monotonic");
  CHECK(ChunkSizes(recorder.path()).size() == 1);
  for (const Reader reader : {Reader::kJdk25, Reader::kJmc}) {
    CHECK(ReadWith(reader, running).Count(kSample) == 0);
  }
}

TEST_CASE("an idle recording does not grow") {
  TestRecorder recorder({.flush_period = 1ms, .chunk_time = 1ms});
  REQUIRE(Sample(recorder.DeclareSamples(), 1));
  Must(recorder->Flush());
  // At rest, every chunk with anything in it has ended.
  REQUIRE(Eventually([&] {
    const uint64_t ended = recorder->statistics().chunks_written;
    try {
      return ChunkSizes(recorder.path()).size() == ended;
    } catch (const std::runtime_error&) {
      return false;  // Read during a write.
    }
  }));
  const std::string before = ReadFile(recorder.path());
  for (int i = 0; i < 50; ++i) {
    std::this_thread::sleep_for(2ms);
    Must(recorder->Flush());
  }
  CHECK((ReadFile(recorder.path()) == before));

  // Stopping now adds a chunk with no samples. Nor does any class have a
  // package, without a resolver.
  const auto samples = ReadEverywhere(recorder.Finish()).OfType(kSample);
  REQUIRE(samples.size() == 1);
  CHECK(samples[0].stack.at(0).method == "0x1");
}

TEST_CASE("one chunk holds many flushes, and can be read after each") {
  TestRecorder recorder(WithNumberResolver());
  const auto samples = recorder.DeclareSamples();
  std::vector<std::string> paths;
  for (int n = 1; n <= 60; ++n) {
    REQUIRE(Sample(samples, n));
    if (n % 10 == 0) {
      REQUIRE(
          Must(recorder->Declare({"test.Late" + std::to_string(n)})).Commit());
    }
    Must(recorder->Flush());
    paths.push_back(recorder.Snapshot());
  }
  for (const Reader reader : {Reader::kJdk25, Reader::kJmc}) {
    size_t count = 0;
    for (const Recording& recording : ReadAllWith(reader, paths)) {
      CheckSamples(recording, ++count);
      CHECK(recording.Count("test.Late30") == (count >= 30 ? 1 : 0));
    }
    CHECK(count == paths.size());
  }
  CHECK(ChunkSizes(recorder.Finish()).size() == 1);
}

TEST_CASE("each of many chunks names its own function and keeps the time") {
  constexpr int kChunks = 200;
  const int64_t wall_before = WallNanos();
  TestRecorder recorder(WithNumberResolver({.chunk_size = kMinChunkSize}));
  const auto samples = recorder.DeclareSamples();
  const auto stamp = Must(recorder->Declare<int64_t>({"test.Stamp"}, {"at"}));
  const int64_t origin = recorder->clock().Now();
  const int64_t wall_after = WallNanos();
  for (int n = 1; n <= kChunks; ++n) {
    REQUIRE(Sample(samples, n));
    const int64_t now = recorder->clock().Now();
    REQUIRE(stamp.CommitSince(now, now - origin));
    recorder.Rotate();
  }
  const std::string path = recorder.Finish();
  CHECK(ChunkSizes(path).size() > kChunks);
  CHECK(ChunkSizes(path).size() == recorder->statistics().chunks_written);

  // This holds the other readers to the same stacks and times.
  const Recording recording = ReadEverywhere(path);
  CheckSamples(recording, kChunks);
  const auto stamps = recording.OfType("test.Stamp");
  REQUIRE(stamps.size() == kChunks);
  const int64_t wall_origin = stamps[0].start_nanos - stamps[0].Int("at");
  CHECK(wall_origin > wall_before - 1'000'000);
  CHECK(wall_origin < wall_after + 1'000'000);
  for (const ReadEvent& event : stamps) {
    REQUIRE(event.start_nanos - event.Int("at") == wall_origin);
  }
}

TEST_CASE("names stay right as full tables are cleared and ids start again") {
  constexpr int kFunctions = 1500;
  const TempDir dir;
  const std::string path = dir.Path("test.jfr");
  const auto resolver = std::make_shared<BulkyResolver>();
  // Symbol ids start again at the first clearing, and stack ids at a later one.
  const auto recorder = Must(internal::RecorderAccess::Start(
      {.output = FileOutput{path},
       .resolver = resolver,
       .output_timeout = 1min,
       .memory_limit = kMinMemoryLimit},
      internal::RealFileSystem(), internal::Constants::kRestartId - 700));
  const auto samples = Must(recorder->DeclareStandard<ThreadState>(kSample));
  for (int n = 1; n <= kFunctions; ++n) {
    REQUIRE(Sample(samples, n));
    if (n % 100 == 0) Must(recorder->Flush());
  }
  Must(recorder->Stop());
  CHECK(ChunkSizes(path).size() >= 3);  // Only full tables end one.
  CheckSamples(ReadEverywhere(path), kFunctions);
}

TEST_CASE("the stack that fills the tables stays whole") {
  struct Counter : NumberResolver {
    FrameInfo Resolve(Frame frame) override {
      ++resolved;
      return NumberResolver::Resolve(frame);
    }
    uint64_t resolved = 0;
  };
  // Which table fills them, and by what step, depends on the limit.
  for (size_t limit = 100'000; limit < 2'000'000; limit += limit / 10) {
    MemoryBudget budget(limit);
    const internal::Handles handles(
        1, budget, Must(internal::Mapping::Anonymous(16 << 10)));
    Counter counter;
    internal::Constants constants(&counter, handles, budget);
    constants.set_names_per_stack(kMinMemoryLimit / 64);
    constants.BeginChunk();
    uint64_t frames = 0;
    while (!constants.full()) {
      Frame stack[50];
      for (Frame& frame : stack) frame = {++frames};
      constants.Stack({reinterpret_cast<const char*>(stack), sizeof stack},
                      /*truncated=*/false);
    }
    CHECK(counter.resolved == frames);
  }
}

TEST_CASE("ids start again only once they are past their limit") {
  using internal::Constants;
  MemoryBudget budget(0);  // Any constant fills the tables.
  const internal::Handles handles(1, budget,
                                  Must(internal::Mapping::Anonymous(16 << 10)));
  Constants constants(nullptr, handles, budget, Constants::kRestartId - 1);
  CHECK_FALSE(constants.BeginChunk());
  CHECK(constants.Class("A") == Constants::kRestartId - 1);
  CHECK_FALSE(constants.BeginChunk());
  CHECK(constants.Class("B") == Constants::kRestartId);
  CHECK(constants.BeginChunk());
  CHECK(constants.Class("C") == 1);
}

TEST_CASE(
    "a wait and handles held over rotations resolve in each chunk alone") {
  TestRecorder recorder(WithNumberResolver({.chunk_size = kMinChunkSize}));
  const auto wait = Must(recorder->Declare<std::string_view>(
      {.name = "test.Wait", .timed = true, .stack = true}, {"lock"}));
  const auto version =
      Must(recorder->Declare<int32_t>({"test.Version"}, {"number"}));
  Must(version.CommitToEveryChunk(42));
  const Frame frames[] = {{5, 50}};
  const Thread waiter{.name = "waiter", .id = 3, .group = "pool"};
  const CommitOptions held{
      .start = wait.Begin(),
      .stack_handle = Must(recorder->RegisterStack(frames)),
      .thread = &waiter};
  const StringHandle lock = Must(recorder->RegisterString("the lock"));
  for (int i = 0; i < 4; ++i) {
    REQUIRE(wait.CommitWith(held, lock));
    recorder.Rotate();
  }

  const TempDir parts;
  RunJfr(25, {"disassemble", "--max-chunks", "1", "--output", parts.Path(),
              recorder.Finish()});
  std::vector<std::string> paths;
  for (const auto& part : std::filesystem::directory_iterator(parts.Path())) {
    paths.push_back(part.path());
  }
  REQUIRE(paths.size() > 4);
  for (const Reader reader : {Reader::kJdk17, Reader::kJmc}) {
    std::map<int64_t, int> starts;
    for (const Recording& chunk : ReadAllWith(reader, paths)) {
      CHECK(chunk.Count("jdk.ActiveRecording") == 1);
      for (const ReadEvent& event : chunk.OfType("test.Wait")) {
        ++starts[event.start_nanos];
        CHECK(event.Text("lock") == "the lock");
        CHECK(event.stack.at(0).method == "f5");
        CHECK(event.thread.value().java_name == "waiter");
        CHECK(chunk.OfType("test.Version").at(0).Int("number") == 42);
      }
    }
    REQUIRE(starts.size() == 1);
    CHECK(starts.begin()->second == 4);
  }
}

}  // namespace
}  // namespace jfrw::test
