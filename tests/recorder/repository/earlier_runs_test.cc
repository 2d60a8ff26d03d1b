// An exclusive repository's limits, which cover the runs that have ended.

#include <fcntl.h>
#include <sys/file.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <filesystem>

#include "base/descriptor.h"
#include "recorder/sinks/repository_names.h"
#include "tests/recorder/faults/sequence.h"
#include "tests/recorder/repository/folder.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using internal::ChunkName;
using namespace std::chrono_literals;

RecorderOptions Exclusive(const std::string& folder, uint64_t max_size,
                          std::chrono::nanoseconds max_age = 0s) {
  return Flushing(RepositoryOutput{folder, max_size, max_age, "", true});
}

// Leaves what a kill would: a finished file and an open one, which is last.
std::vector<std::string> LeaveKilledRun(const std::string& folder,
                                        bool compress, int64_t first = 0) {
  const TempDir dir;
  Stepper stepper(Flushing(RepositoryOutput{dir.Path()}, compress), first);
  stepper.Advance(1);
  Step(stepper);
  fs::create_directories(folder);
  std::vector<std::string> paths;
  for (const fs::path file : Listing(dir.Path())) {
    paths.push_back(folder / file.filename());
    fs::copy_file(file, paths.back());
  }
  return paths;
}

void Age(const std::string& path, std::chrono::seconds age) {
  fs::last_write_time(path, fs::file_time_type::clock::now() - age);
}

ChunkName NameOf(const fs::path& path) {
  return ChunkName::Parse(path.filename().string()).value_or(ChunkName{});
}

TEST_CASE("a crash loop stays within max_size, and keeps its newest runs") {
  constexpr uint64_t kLimit = 150'000;
  const TempDir dir;
  const std::string folder = dir.Path("chunks");
  int age = 1000;
  constexpr int kRuns = 24;
  for (int run = 0; run < kRuns; ++run) {
    for (const std::string& path :
         LeaveKilledRun(folder, run % 3 == 0, 2 * run))
      Age(path, std::chrono::seconds(--age));
  }
  const size_t before = Listing(folder).size();
  REQUIRE(SizeOf(folder) > kLimit);
  Stepper(Flushing(RepositoryOutput{folder, kLimit})).Advance(0);
  REQUIRE(Listing(folder).size() == before + 1);

  Stepper stepper(Exclusive(folder, kLimit), 2 * kRuns);
  stepper.Advance(2);
  Await([&] { return SizeOf(folder) <= kLimit; });
  Must(stepper->Stop());
  CHECK(SizeOf(folder) <= kLimit);
  CHECK(SizeOf(folder) > kLimit * 3 / 4);
  const Sequence kept = ReadSequences({Joined(folder, dir)})[0];
  CHECK(kept.numbers.front() > 0);
  CHECK(kept.numbers.front() + kept.size() == stepper.attempted());
}

TEST_CASE("more files than are remembered are all deleted") {
  const TempDir dir;
  const std::string folder = dir.Path("chunks/");
  const std::string model = LeaveKilledRun(folder, false)[0];
  ChunkName name = NameOf(model);
  const uint64_t limit = 2500 * fs::file_size(model);
  for (name.serial = 2; name.serial < 5000; ++name.serial)
    fs::create_hard_link(model, folder + name.Format());
  const Stepper stepper(Exclusive(folder, limit));
  Await([&] { return SizeOf(folder) <= limit; });
  CHECK(Listing(folder).size() > 2490);
}

TEST_CASE("only what jfrw wrote in a run that has ended is deleted") {
  const TempDir dir;
  const std::string folder = dir.Path("chunks/");
  std::vector<std::string> doomed = LeaveKilledRun(folder, false);
  const std::string chunk = ReadFile(doomed[0]);
  Stepper(Flushing(FileOutput{dir.Path("own.jfr")})).Advance(1);
  const std::string single = ReadFile(dir.Path("own.jfr"));
  std::vector<std::string> kept;
  const auto add = [&](std::vector<std::string>& to, const std::string& name,
                       const std::string& content) {
    WriteFile(to.emplace_back(folder + name), content);
  };
  ChunkName name = NameOf(doomed[0]);
  name.serial = 5;
  for (const std::string& content :
       {std::string("notes"), std::string(), single, chunk + chunk,
        chunk.substr(0, 100)}) {
    add(kept, name.Format(), content);
    ++name.serial;
  }
  fs::create_symlink(dir.Path("own.jfr"),
                     kept.emplace_back(folder + name.Format()));
  add(kept, "jfrw-20200101-000000.000000000-1-0000000000.jfr", chunk);
  add(kept, "saved.jfr", chunk);
  add(kept, ".jfrw-1-1.tmp", "notes");
  add(doomed, ".jfrw-1-2.tmp", chunk);
  add(doomed, ".jfrw-1-3.tmp", "");
  fs::create_directory(folder + "jfrsync");
  add(kept, "jfrsync/jfrw-1-20200101-000000.jfr", "notes");
  add(kept, "jfrsync/saved.jfr", single);
  add(doomed, "jfrsync/jfrw-2-20200101-000000.jfr", single);

  // Another machine sees only the lock on a run's newest file.
  const std::vector<std::string> remote = LeaveKilledRun(folder, true);
  const internal::Descriptor lock(open(remote[1].c_str(), O_RDONLY));
  REQUIRE(flock(lock.get(), LOCK_EX) == 0);
  kept.insert(kept.end(), remote.begin(), remote.end());

  // This one has lost its newest file to an uploader.
  const std::vector<std::string> others = Listing(folder);
  Stepper running(OptionsFor(RepositoryOutput{folder}));
  running.Advance(2);
  std::vector<std::string> of_running;
  std::ranges::set_difference(Listing(folder), others,
                              std::back_inserter(of_running));
  REQUIRE(of_running.size() == 2);
  fs::remove(of_running.back());
  kept.push_back(of_running[0]);

  for (const auto* paths : {&kept, &doomed}) {
    for (const std::string& path : *paths) Age(path, 2h);
  }
  const bool by_size = GENERATE(false, true);
  const Stepper stepper(by_size ? Exclusive(folder, 1)
                                : Exclusive(folder, 0, 1h));
  Await([&] {
    return std::ranges::none_of(
        doomed, [](const std::string& path) { return fs::exists(path); });
  });
  for (const std::string& path : kept) {
    CAPTURE(path);
    CHECK(fs::exists(path));
  }
  if (by_size) return;
  Must(running->Stop());
  Await([&] { return !fs::exists(of_running[0]); });
}

TEST_CASE("version 0.1.0 takes no locks, so its recent runs must have ended") {
  const TempDir dir;
  const std::string folder = dir.Path("chunks/");
  const std::string stored = Runfile("tests/release/b768ea2/repository");
  const auto restore = [&](size_t count) {
    fs::remove_all(folder);
    fs::create_directory(folder);
    std::vector<std::string> paths;
    for (const fs::path file : Listing(stored)) {
      if (paths.size() < count)
        WriteFile(paths.emplace_back(folder / file.filename()), ReadFile(file));
    }
    return paths;
  };
  // The jfrsync folder is read last, so its file shows when the folder has been
  // read.
  const auto expire = [&] {
    const std::string ended = LeaveKilledRun(folder, false)[0];
    fs::create_directory(folder + "jfrsync");
    const std::string last = folder + "jfrsync/jfrw-1-20200101-000000.jfr";
    fs::rename(ended, last);
    const Stepper stepper(Exclusive(folder, 1));
    Await([&] { return !fs::exists(last); });
  };
  std::vector<std::string> files = restore(3);
  expire();
  for (const std::string& path : files) CHECK_FALSE(fs::exists(path));
  files = restore(2);  // Without its final chunk.
  Age(files[0], 1h);
  expire();
  for (const std::string& path : files) CHECK(fs::exists(path));
  Age(files[1], 1h);
  expire();
  for (const std::string& path : files) CHECK_FALSE(fs::exists(path));
}

}  // namespace
}  // namespace jfrw::test
