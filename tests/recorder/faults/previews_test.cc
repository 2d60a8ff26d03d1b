// What a kill leaves of a young recording, and of the open chunk of a .zst
// file.

#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <random>

#include "jfr_format/chunk.h"
#include "tests/recorder/faults/contents.h"
#include "tests/recorder/faults/sequence.h"
#include "tests/recorder/faults/stepper.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

bool EndsInLargePad(std::string_view recording) {
  constexpr size_t kZeros = format::kUnfinishedPadSize - format::kPadHeaderSize;
  return recording.ends_with(std::string(kZeros, '\0'));
}

TEST_CASE("a compressed file shows every flush, wherever its writes stop") {
  const TempDir dir;
  const std::string path = dir.Path("live.jfr.zst");
  std::atomic<int64_t> flushed{-1};
  std::vector<std::string> states;
  std::vector<int64_t> least;
  std::string last;
  const auto snapshot = [&] {
    if (flushed < 0 || std::exchange(last, Contents(path)) == last) return;
    states.push_back(CopyContents(path, dir));
    least.push_back(flushed);
  };
  const auto write = [&](internal::File& real, uint64_t at,
                         std::string_view bytes) {
    while (!bytes.empty()) {
      const auto page =
          bytes.substr(0, internal::kPageSize - at % internal::kPageSize);
      Must(real.WriteAt(at, page));
      snapshot();
      at += page.size();
      bytes.remove_prefix(page.size());
    }
    return absl::OkStatus();
  };
  RecorderOptions options = OptionsFor(FileOutput{path});
  options.flush_period = 1ms;
  options.chunk_size = 40 << 10;
  Stepper stepper(options, {write, snapshot});
  const auto noise =
      Must(stepper->Declare<std::string_view>({"test.Noise"}, {"text"}));
  flushed = 0;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed,cert-*)
  for (int64_t i = 1; i <= 30; ++i) {
    std::string text(random() % 9000, ' ');
    for (char& each : text) each = static_cast<char>('!' + random() % 90);
    REQUIRE((noise.Commit(text) && stepper.Commit()));
    // With a segment behind it a flush is not shown, so wait for the last.
    REQUIRE(Eventually([&] {
      return std::cmp_equal(stepper->statistics().events_written, 2 * i);
    }));
    flushed = i;
  }
  const std::string killed = CopyContents(path, dir);
  CHECK(EndsInLargePad(ReadFile(killed)));
  Must(stepper->Stop());
  CHECK_FALSE(EndsInLargePad(Contents(path)));
  const size_t chunks = stepper->statistics().chunks_written;
  CHECK((chunks > 2 && chunks < 8));
  // Previews leave no gaps behind.
  CHECK(std::filesystem::file_size(path) < Contents(path).size());

  states.push_back(killed);
  least.push_back(30);
  const std::vector<Sequence> sequences = ReadSequences(states);
  for (size_t i = 0; i < states.size(); ++i) {
    CAPTURE(i);
    CHECK(sequences[i].gapless());
    CHECK(sequences[i].size() >= least[i]);
  }
}

TEST_CASE("a young recording is flushed long before its flush period") {
  const TempDir dir;
  RecorderOptions options = OptionsFor(FileOutput{dir.Path("a.jfr")});
  options.flush_period = 90s;  // Longer than Eventually() waits.
  Stepper stepper(options);
  stepper.Commit();
  CHECK(Eventually([&] { return stepper->statistics().events_written == 1; }));
}

}  // namespace

}  // namespace jfrw::test
