// A repository's newest file, which grows at each flush, and partial dumps.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <filesystem>
#include <utility>

#include "recorder/sinks/chunk_index.h"
#include "tests/recorder/faults/sequence.h"
#include "tests/recorder/repository/folder.h"
#include "tests/support/jdks.h"
#include "tests/support/process.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

bool IsOpen(const std::string& path) {
  return path.find(".open.jfr") != std::string::npos;
}

TEST_CASE("flushes cost a repository what they cost a plain file") {
  const TempDir dir;
  Stepper plain(Flushing(FileOutput{dir.Path("plain.jfr")}));
  Stepper repository(Flushing(RepositoryOutput{dir.Path("chunks")}));
  for (int i = 0; i < 100; ++i) {
    Step(plain, 100);
    Step(repository, 100);
  }
  Must(plain->Stop());
  Must(repository->Stop());
  REQUIRE(Listing(dir.Path("chunks")).size() == 1);
  CHECK_FALSE(IsOpen(Listing(dir.Path("chunks"))[0]));
  CHECK(SizeOf(dir.Path("chunks")) <
        fs::file_size(dir.Path("plain.jfr")) * 12 / 10);
}

TEST_CASE("after any write, a repository has every step that was flushed") {
  const TempDir dir;
  const std::string folder = dir.Path("chunks");
  std::vector<std::string> states;
  std::vector<int64_t> least;
  for (const bool compress : {false, true}) {
    fs::remove_all(folder);
    std::atomic<int64_t> flushed = 0;
    HookedFiles::Hooks hooks;
    hooks.write = [&](internal::File& file, uint64_t offset,
                      std::string_view bytes) {
      absl::Status status = file.WriteAt(offset, bytes);
      const int64_t expected = flushed;
      if (!Listing(folder).empty()) {
        states.push_back(Joined(folder, dir));
        least.push_back(expected);
      }
      return status;
    };
    // Reading at every write looks like a follower, so chunks may end early.
    Stepper stepper(Flushing(RepositoryOutput{folder}, compress), hooks);
    for (int i = 0; i < 5; ++i) {
      Step(stepper, 3000);
      ++flushed;
      if (i == 2) Must(stepper->Flush());
    }
    Must(stepper->Stop());
    CHECK(Listing(folder).size() >= 2);
  }
  const std::vector<Sequence> sequences = ReadSequences(states);
  for (size_t i = 0; i < states.size(); ++i) {
    CAPTURE(i);
    CHECK(sequences[i].gapless());
    CHECK(sequences[i].size() >= least[i]);
  }
}

TEST_CASE("every reader takes an open chunk, alone or assembled") {
  const TempDir dir;
  const std::string folder = dir.Path("chunks");
  Stepper stepper(Flushing(RepositoryOutput{folder}));
  stepper.Advance(1);
  Step(stepper);
  Step(stepper);
  const std::vector<std::string> files = Listing(folder);
  REQUIRE(files.size() == 2);
  REQUIRE(IsOpen(files[1]));
  CHECK(ReadEverywhere(CopyContents(files[1], dir)).Count("test.Step") == 2);
  RunJfr(25, {"assemble", folder, dir.Path("all.jfr")});
  CHECK(ReadEverywhere(dir.Path("all.jfr")).Count("test.Step") == 3);
}

TEST_CASE("EventStream gets each periodic flush, and each step once") {
  const int jdk = GENERATE(17, 25);
  const TempDir dir;
  Stepper stepper(Flushing(RepositoryOutput{dir.Path("chunks")}));
  if (jdk == 17) stepper.Advance(1);  // One starts with a finished file.
  while (stepper.attempted() < 2) Step(stepper);
  Process tail({JdkTool(jdk, "java"), "-XX:TieredStopAtLevel=1", "-cp",
                Runfile("tests/recorder/outputs/tail.jar"), "Tail",
                dir.Path("chunks")});
  REQUIRE(tail.ReadLine() == "0");
  REQUIRE(tail.ReadLine() == "1");
  Step(stepper);
  REQUIRE(tail.ReadLine() == "2");
  stepper.Commit();
  Must(stepper->Stop());
  CHECK(tail.Wait().out == "0\n1\n2\n3\nend\n");
}

TEST_CASE("a program that takes the open chunk gets finished ones after it") {
  const bool removes = GENERATE(false, true);
  const TempDir dir;
  const std::string folder = dir.Path("chunks");
  Stepper stepper(Flushing(RepositoryOutput{folder}));
  stepper.Advance(2);
  Step(stepper);
  const std::string open = Listing(folder).back();
  REQUIRE(IsOpen(open));
  fs::rename(open, dir.Path("taken.jfr"));
  if (removes) fs::remove(dir.Path("taken.jfr"));
  stepper.Commit();
  // Two more chunks end, though nothing asks for that.
  Await([&] {
    stepper.Commit();
    return Listing(folder).size() >= 5;
  });
  Must(stepper->Stop());
  if (!removes) fs::rename(dir.Path("taken.jfr"), open);
  const Sequence sequence = ReadSequences({Joined(folder, dir)})[0];
  const Statistics counts = stepper->statistics();
  CHECK(sequence.gapless() == !removes);
  CHECK(sequence.numbers[1] == 1);
  CHECK(std::cmp_equal(counts.events_written, sequence.size()));
  CHECK(std::cmp_equal(counts.events_lost,
                       stepper.attempted() - sequence.size()));
  CHECK(stepper.log().size() == (removes ? 1 : 0));
}

TEST_CASE("a size limit holds with an open chunk, and keeps most of itself") {
  constexpr uint64_t kLimit = 400'000;
  const TempDir dir;
  const std::string folder = dir.Path("chunks");
  Stepper stepper(Flushing(RepositoryOutput{folder, kLimit}));
  for (int i = 0; i < 150; ++i) {
    Step(stepper, 7000);
    REQUIRE(SizeOf(folder) <= kLimit);
    if (i > 100) REQUIRE(SizeOf(folder) > kLimit / 2);
  }
}

TEST_CASE("a removed file beside the folder returns without a chunk's end") {
  const TempDir dir;
  const std::string path = dir.Path("all.jfr");
  Stepper stepper(Flushing(RepositoryOutput{dir.Path("chunks"), 0, 0s, path}));
  Step(stepper);
  fs::remove(path);
  Await([&] {
    Step(stepper);
    return fs::exists(path);
  });
  Must(stepper->Stop());
  CHECK(ReadSequences({path})[0].size() == stepper.attempted());
}

TEST_CASE("a dump of the last time leaves out older chunks") {
  const TempDir dir;
  std::vector<std::string> dumps;
  for (const RecorderOptions& options :
       {OptionsFor(FileOutput{dir.Path("a.jfr")}),
        OptionsFor(FileOutput{dir.Path("a.jfr.zst")}),
        OptionsFor(RepositoryOutput{dir.Path("plain")}),
        Flushing(RepositoryOutput{dir.Path("compressed")}, true)}) {
    Stepper stepper(options);
    // Such a dump also ends the chunk.
    stepper.Commit();
    Must(stepper->Dump(dir.Path("first.jfr"), -1, 1ns));
    stepper.Commit();
    for (const auto last : {1h + 0ns, 1ns}) {
      dumps.push_back(dir.Path(std::to_string(dumps.size()) + ".jfr"));
      if (last == 1ns) stepper.Commit();
      Must(stepper->Dump(dumps.back(), -1, last));
    }
    CHECK_FALSE(stepper->Dump(dir.Path("no.jfr"), -1, -1s).ok());
  }
  const std::vector<Sequence> sequences = ReadSequences(dumps);
  for (size_t i = 0; i < dumps.size(); i += 2) {
    CAPTURE(i);
    CHECK(sequences[i].numbers == std::vector<int64_t>{0, 1});
    CHECK(sequences[i + 1].numbers == std::vector<int64_t>{2});
  }
}

TEST_CASE("the index of chunks never starts late, and is exact for new ones") {
  internal::ChunkIndex index;
  const internal::SteadyClock::time_point start;
  constexpr int kChunks = 10'000;
  for (int i = 0; i <= kChunks; ++i) index.Written(i, start + i * 1s);
  for (int age = 1; age <= kChunks; age += 7) {
    const uint64_t first = index.Start(age * 1s);
    REQUIRE(std::cmp_less_equal(first, kChunks - age));
    if (age < 500) REQUIRE(std::cmp_equal(first, kChunks - age));
  }
}

}  // namespace
}  // namespace jfrw::test
