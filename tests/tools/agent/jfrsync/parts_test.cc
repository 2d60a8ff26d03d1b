// The parts of jfrsync that need no JVM with the agent.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <future>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "jfr_format/chunk.h"
#include "recorder/recorder.h"
#include "samplers/jvm/jfr/clock_map.h"
#include "tests/recorder/faults/contents.h"
#include "tests/recorder/faults/hooked_files.h"
#include "tests/support/files.h"
#include "tests/support/readers.h"
#include "tools/agent/jfrsync/replace_in_place.h"
#include "tools/agent/jfrsync/watchdog.h"

namespace jfrw::test {

namespace {

using namespace std::chrono_literals;

constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kTolerance = 200'000;

TEST_CASE("clocks at steady rates need one line, however noisy the readings") {
  jvm::ClockMap map({0, 5 * kSecond}, kTolerance);
  constexpr int64_t kRate = 2'999'123'456;
  int bends = 0;
  for (int64_t i = 1; i <= 86'400; ++i)
    bends += map.Add({i * kRate, (5 + i) * kSecond + i % 3 * 20'000}) ? 1 : 0;
  CHECK(bends == 0);
  const int64_t noon = 43'200 * kRate;
  CHECK(std::abs(map.LineAt(noon).ToOwn(noon) - 43'205 * kSecond) < 1000);
}

TEST_CASE("a clock that is being corrected is followed within the tolerance") {
  // It runs 500 ppm fast for 100 s, as under NTP.
  const auto own = [](int64_t second) {
    return second * kSecond +
           std::clamp<int64_t>(second - 1000, 0, 100) * 500'000;
  };
  jvm::ClockMap map({0, 0}, kTolerance);
  int bends = 0;
  for (int64_t i = 1; i <= 3600; ++i)
    bends += map.Add({i * kSecond, own(i)}) ? 1 : 0;
  CHECK(bends == 2);
  int64_t worst = 0;
  for (int64_t i = 0; i <= 3600; ++i) {
    const int64_t mapped = map.LineAt(i * kSecond).ToOwn(i * kSecond);
    worst = std::max(worst, std::abs(mapped - own(i)));
  }
  CHECK(worst <= kTolerance);
}

TEST_CASE("stalled work is left behind, and is told to go no further") {
  std::promise<void> release;
  const auto told = std::make_shared<std::promise<absl::Status>>();
  const absl::Status status = agent::RunUnlessStalled(
      1ms, [told,
            released = release.get_future().share()](agent::Progress progress) {
        released.wait();
        told->set_value(progress());
        return absl::OkStatus();
      });
  CHECK(absl::IsDeadlineExceeded(status));
  release.set_value();
  CHECK(absl::IsCancelled(told->get_future().get()));
}

// The bytes of a finished recording.
std::string MakeRecording(const std::string& path, int events) {
  const auto recorder = Recorder::Start({.output = FileOutput{path}}).value();
  const auto event =
      recorder->Declare<int64_t>({.name = "test.Step"}, {"number"}).value();
  for (int i = 0; i < events; ++i) event.Commit(i);
  REQUIRE(recorder->Stop().ok());
  return ReadFile(path);
}

TEST_CASE("a file replaced in place is one recording or the other throughout") {
  const auto [compressed, old_events, new_events] =
      GENERATE(table<bool, int, int>({{false, 10, 3000},
                                      {false, 3000, 10},
                                      {true, 10, 20},
                                      {true, 5, 9000}}));
  const TempDir dir;
  const std::string suffix = compressed ? ".jfr.zst" : ".jfr";
  const std::string before =
      MakeRecording(dir.Path("old" + suffix), old_events);
  const std::string after = MakeRecording(dir.Path("new" + suffix), new_events);
  const format::ChunkTime time =
      format::TimeOfChunk(compressed ? Decompress(before) : before).value();
  const auto source = internal::RealFileSystem()->Create(dir.Path("s")).value();
  REQUIRE(source->WriteAt(0, after).ok());

  // Each write in turn fails, until none is left to.
  std::set<std::string> states;
  const std::string path = dir.Path("target");
  for (int allowed = 0;; ++allowed) {
    int left = -1;  // Not counting yet.
    const auto note = [&] { states.insert(ReadFile(path)); };
    HookedFiles files({.write = [&](internal::File& real, uint64_t at,
                                    std::string_view bytes) {
      if (left < 0) return real.WriteAt(at, bytes);
      if (left == 0) return absl::ResourceExhaustedError("full");
      --left;
      JFRW_RETURN_IF_ERROR(real.WriteAt(at, bytes));
      note();
      return absl::OkStatus();
    }});
    const auto target = files.Create(path).value();
    REQUIRE((target->WriteAt(0, before).ok() && target->Publish().ok()));
    left = allowed;
    const absl::Status status = agent::ReplaceInPlace(
        {*target, before.size()}, {*source, after.size()}, compressed, time,
        [] { return absl::OkStatus(); });
    note();
    if (status.ok()) break;
  }
  CHECK(ReadFile(path) == after);

  std::vector<std::string> paths;
  for (const std::string& state : states) {
    if (compressed) {
      const std::string plain = Decompress(state);
      CHECK((plain == Decompress(before) || plain == Decompress(after)));
      continue;
    }
    paths.push_back(dir.Path(std::to_string(paths.size()) + ".jfr"));
    WriteFile(paths.back(), state);
  }
  if (compressed) return;
  for (const Reader reader : {Reader::kJdk17, Reader::kJdk25, Reader::kJmc}) {
    std::set<size_t> counts;
    for (const Recording& recording : ReadAllWith(reader, paths))
      counts.insert(recording.Count("test.Step"));
    CHECK(counts == std::set<size_t>{10, 3000});
  }
}

}  // namespace

}  // namespace jfrw::test
