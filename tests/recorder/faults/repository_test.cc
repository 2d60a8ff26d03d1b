// Several runs in one repository, and the file that mirrors a repository.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <filesystem>

#include "clocks/posix_clock.h"
#include "tests/recorder/faults/contents.h"
#include "tests/recorder/faults/sequence.h"
#include "tests/recorder/faults/stepper.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

int64_t WallNanos() { return internal::ReadNanos(CLOCK_REALTIME); }

// In microseconds, from another origin: as after a reboot, and worse.
Clock OtherClock() {
  const auto read = [](void* /*context*/) {
    return internal::ReadNanos(CLOCK_MONOTONIC) / 1000 - 86'400'000'000;
  };
  return Must(Clock::Custom("other", read, nullptr, 1'000'000));
}

TEST_CASE("each run in a repository keeps its stacks and times when joined") {
  const TempDir dir;
  const std::string folder = dir.Path("chunks/");
  std::vector<std::pair<int64_t, int64_t>> spans;
  for (const Clock& clock : {Clock(), Clock(), OtherClock()}) {
    RecorderOptions options = OptionsFor(RepositoryOutput{folder});
    options.clock = clock;
    const int64_t before = WallNanos();
    Stepper stepper(options, std::ssize(spans));
    const auto timed =
        Must(stepper->Declare<>({.name = "test.Timed", .timed = true}));
    const int64_t start = clock.Now();
    timed.CommitWith({.start = start, .end = start + clock.ToTicks(5ms)});
    stepper.Commit();
    Must(stepper->Stop());
    spans.emplace_back(before, WallNanos());
  }
  const std::string joined = dir.Path("joined.jfr");
  RunJfr(25, {"assemble", folder, joined});
  CHECK(ReadSequences({joined})[0].size() == 3);
  for (const Reader reader : {Reader::kJdk17, Reader::kJdk25, Reader::kJmc}) {
    const auto events = ReadWith(reader, joined).OfType("test.Timed");
    REQUIRE(events.size() == spans.size());
    for (size_t i = 0; i < spans.size(); ++i) {
      CAPTURE(reader, i);
      CHECK(events[i].start_nanos >= spans[i].first - 2'000'000);
      CHECK(events[i].start_nanos <= spans[i].second + 2'000'000);
      CHECK(events[i].duration_nanos == 5'000'000);
    }
  }
  const auto clocks = ReadWith(Reader::kJdk25, joined).OfType("jfrw.Clock");
  CHECK(clocks.at(1).Text("name") == "monotonic");
  CHECK(clocks.at(2).Text("name") == "other, rebased");
}

TEST_CASE("a repository's file is current at every flush, and stays bounded") {
  const TempDir dir;
  const std::string folder = dir.Path("chunks/");
  const std::string path = dir.Path(GENERATE("all.jfr", "all.jfr.zst"));
  constexpr uint64_t kLimit = 50 << 10;
  Stepper stepper(OptionsFor(RepositoryOutput{folder, kLimit, 0s, path}));
  std::vector<std::string> states;
  for (int i = 0; i < 20; ++i) {
    if (i == 12) std::filesystem::remove(path);
    stepper.Advance(1);
    states.push_back(CopyContents(path, dir));
    CHECK(Contents(path).size() < 3 * kLimit);
  }
  Must(stepper->Stop());
  CHECK(stepper.log().empty());
  CHECK(Contents(path) == Contents(folder));
  const std::vector<Sequence> sequences = ReadSequences(states);
  for (int64_t i = 0; i < std::ssize(states); ++i) {
    CAPTURE(i);
    REQUIRE(sequences[i].size() >= std::min<int64_t>(i + 1, 3));
    CHECK(sequences[i].numbers.back() == i);
    CHECK(sequences[i].numbers.front() == i + 1 - sequences[i].size());
  }
}

}  // namespace

}  // namespace jfrw::test
