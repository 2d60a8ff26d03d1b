// Real kills, a real limit on file size, and the memory of a real process.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <sstream>

#include "tests/recorder/faults/contents.h"
#include "tests/recorder/faults/sequence.h"
#include "tests/recorder/test_recorder.h"

namespace jfrw::test {
namespace {

std::string Program(const std::string& name) {
  return Runfile("tests/recorder/faults/" + name);
}

std::vector<int64_t> Numbers(const std::string& text) {
  std::istringstream lines(text);
  return {std::istream_iterator<int64_t>(lines), {}};
}

// Kills a writer of `path`, and returns the count of steps that it had flushed.
int64_t KillWriter(const std::string& path, int round) {
  Process child({Program("sequence_writer"), path, "flush"});
  for (int i = 0; i <= round % 11; ++i) child.ReadLine();
  std::this_thread::sleep_for(std::chrono::microseconds(round * 37 % 500));
  child.Kill(SIGKILL);
  const ProcessResult result = child.Wait();
  REQUIRE(result.signal == SIGKILL);
  return Numbers(result.out).back();
}

TEST_CASE("a killed process leaves every event that it had flushed") {
  const char* const given = std::getenv("JFRW_KILLS");
  const int kills = given != nullptr ? std::stoi(given) : 30;
  constexpr int kBatch = 100;
  for (int first = 0; first < kills; first += kBatch) {
    const TempDir dir;
    std::vector<std::string> paths;
    std::vector<int64_t> flushed;
    for (int round = first; round < std::min(kills, first + kBatch); ++round) {
      const std::string name = dir.Path(std::to_string(round));
      std::vector<std::string> outputs = {name + "-file.jfr"};
      if (round % 5 == 0) {
        outputs.insert(outputs.end(), {name + "-file.zst", name + "-chunks/"});
      }
      for (const std::string& output : outputs) {
        flushed.push_back(KillWriter(output, round));
        paths.push_back(name + "-" + std::to_string(paths.size()) + ".jfr");
        WriteFile(paths.back(), Contents(output));
      }
    }
    const std::vector<Sequence> sequences = ReadSequences(paths);
    for (size_t i = 0; i < paths.size(); ++i) {
      CAPTURE(paths[i]);
      // A flush that was cut may leave any of its four steps, since small and
      // large events take different buffers.
      REQUIRE(sequences[i].size() >= flushed[i]);
      CHECK(sequences[i].numbers[flushed[i] - 1] == flushed[i] - 1);
      CHECK(sequences[i].numbers.back() < flushed[i] + 4);
    }
  }
}

TEST_CASE("a limit on file size pauses the recording and spares the host") {
  const TempDir dir;
  const std::string path = dir.Path("limited.jfr");
  const ProcessResult result = Run({Program("sequence_writer"), path, "limit"});
  INFO(Describe("sequence_writer", result));
  REQUIRE(result.exit_code == 0);
  CHECK(std::ranges::count(result.err, '\n') == 1);
  CHECK(result.err.find(std::strerror(EFBIG)) != std::string::npos);

  const std::vector<Sequence> read = ReadSequences({path + ".full.jfr", path});
  CHECK(read[0].size() > 0);
  CHECK(read[0].gapless());
  const int64_t attempted = Numbers(result.out).at(0);
  CHECK(read[1].reported_lost == 100);
  CHECK(read[1].size() + read[1].reported_lost == attempted);
  CHECK(read[1].numbers.back() == attempted - 1);
}

TEST_CASE("ever-new stacks, strings and threads stay within the memory limit") {
  const TempDir dir;
  std::vector<std::string> last_chunks;
  for (const int64_t mebibytes : {4, 32}) {
    for (const std::string name : {"new.jfr", "new.jfr.zst"}) {
      const std::string path = dir.Path(name);
      const ProcessResult result =
          Run({Program("memory_probe"), path, std::to_string(mebibytes)});
      CAPTURE(name, mebibytes, result.err);
      REQUIRE(result.exit_code == 0);
      const std::vector<int64_t> peaks = Numbers(result.out);
      REQUIRE(peaks.size() == 2);
      for (const int64_t peak : peaks) {
        CHECK(peak > (mebibytes << 20) / 2);  // The load does fill the tables.
        CHECK(peak <= mebibytes << 20);
      }
    }
    const std::string bytes = ReadFile(dir.Path("new.jfr"));
    last_chunks.push_back(dir.Path(std::to_string(mebibytes) + ".jfr"));
    WriteFile(
        last_chunks.back(),
        bytes.substr(bytes.size() - ChunkSizes(dir.Path("new.jfr")).back()));
  }
  for (const Recording& recording : ReadAllWith(Reader::kJdk25, last_chunks)) {
    CHECK(recording.OfType("test.Last").at(0).stack.at(0).method == "f4096");
  }
}

}  // namespace
}  // namespace jfrw::test
