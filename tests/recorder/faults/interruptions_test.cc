// Outputs that another program removes, moves or truncates.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <filesystem>

#include "base/descriptor.h"
#include "tests/recorder/faults/contents.h"
#include "tests/recorder/faults/sequence.h"
#include "tests/recorder/faults/stepper.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Numbers = std::vector<int64_t>;

TEST_CASE("the recording goes on in a valid file, and counts what it lost") {
  const TempDir dir;
  std::vector<std::string> paths;
  std::vector<uint64_t> losses;
  for (const std::string name : {"a.jfr", "a.jfr.zst"}) {
    for (const std::string how :
         {"remove", "remove-folder", "truncate", "zero", "move"}) {
      for (const bool at_stop : {false, true}) {
        CAPTURE(name, how, at_stop);
        const TempDir home;
        fs::create_directory(home.Path("in"));
        const std::string path = home.Path("in/" + name);
        WriteFile(path, "");
        fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
        Stepper stepper(OptionsFor(FileOutput{path}));
        stepper.Advance(3, 5000);
        if (how == "remove") fs::remove(path);
        if (how == "remove-folder") fs::remove_all(home.Path("in"));
        if (how == "truncate") fs::resize_file(path, 0);
        if (how == "zero") WriteFile(path, std::string(100'000, '\0'));
        if (how == "move") fs::rename(path, home.Path(name));
        stepper.Commit();
        if (!at_stop) {
          Must(stepper->Flush());
          stepper.Advance(2);
        }
        Must(stepper->Stop());

        const Statistics counts = stepper->statistics();
        CHECK(counts.output_restarts == 1);
        CHECK(counts.events_lost == (how == "move" ? 0 : 4));
        CHECK(counts.events_written + counts.events_lost == (at_stop ? 4 : 6));
        REQUIRE(stepper.log().size() == 1);
        CHECK(stepper.log()[0].find(path) != std::string::npos);
        CHECK((fs::status(path).permissions() & fs::perms::others_read) ==
              fs::perms::none);
        paths.push_back(CopyContents(path, dir));
        losses.push_back(counts.events_lost);
        if (how == "move" && at_stop) {
          CHECK(ReadSequences({CopyContents(home.Path(name), dir)})[0].size() ==
                4);
        }
      }
    }
  }
  const std::vector<Sequence> sequences = ReadSequences(paths);
  const std::vector<Recording> recordings = ReadAllWith(Reader::kJdk25, paths);
  for (size_t i = 0; i < paths.size(); ++i) {
    CAPTURE(i);
    CHECK(sequences[i].numbers == (i % 2 == 0 ? Numbers{4, 5} : Numbers{}));
    REQUIRE(recordings[i].Count("jfrw.OutputLost") == 1);
    CHECK(std::cmp_equal(
        recordings[i].OfType("jfrw.OutputLost")[0].Int("count"), losses[i]));
  }
}

TEST_CASE("a repository whose folder is removed goes on in a new one") {
  const TempDir dir;
  const std::string folder = dir.Path("a/chunks/");
  Stepper stepper(OptionsFor(RepositoryOutput{folder}));
  stepper.Advance(3);
  fs::remove_all(dir.Path("a"));
  stepper.Advance(2);
  Must(stepper->Dump(dir.Path("dump.jfr")));
  Must(stepper->Stop());
  CHECK(stepper.log().size() == 1);
  CHECK(stepper->statistics().events_lost == 3);
  for (const Sequence& each :
       ReadSequences({CopyContents(folder, dir), dir.Path("dump.jfr")})) {
    CHECK(each.numbers == Numbers{3, 4});
  }
}

TEST_CASE("a file that cannot be made again stays open, and can be dumped") {
  const TempDir dir;
  const std::string path = dir.Path("a.jfr");
  const internal::Descriptor file =
      Must(internal::Descriptor::Open(path, O_RDWR | O_CREAT));
  Stepper stepper(OptionsFor(FileOutput{"elsewhere", file.get()}));
  stepper.Advance(2);
  fs::remove(path);
  stepper.Advance(3);
  Must(stepper->Dump(dir.Path("dump.jfr")));
  Must(stepper->Stop());
  CHECK(stepper.log().size() == 1);
  CHECK(stepper->statistics().events_lost == 0);
  CHECK(ReadSequences({dir.Path("dump.jfr")})[0].size() == 5);
}

TEST_CASE("what another program puts at the name stays") {
  const TempDir dir;
  const std::string path = dir.Path("a.jfr");
  Output output = FileOutput{path};
  if (GENERATE(false, true))
    output = RepositoryOutput{dir.Path("r"), 0, {}, path};
  Stepper stepper(OptionsFor(output));
  stepper.Advance(1);
  if (GENERATE(false, true)) fs::remove(path);
  WriteFile(path, "notes");
  stepper.Advance(2);
  Must(stepper->Stop());
  CHECK(ReadFile(path) == "notes");
  CHECK(SequenceOf(ReadWith(Reader::kJdk25, dir.Path("a-2.jfr")))
            .numbers.back() == 2);
}

TEST_CASE("removing the file that fills the disk lets the recording go on") {
  const TempDir dir;
  const std::string path = dir.Path("a.jfr");
  Stepper stepper(OptionsFor(FileOutput{path}));
  stepper.Advance(4, 20'000);
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit full{fs::file_size(path), before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &full);
  stepper.Commit(20'000);
  const bool was_full = !stepper->Flush().ok();
  fs::remove(path);
  const bool resumed = Eventually([&] { return stepper->Flush().ok(); });
  setrlimit(RLIMIT_FSIZE, &before);
  REQUIRE((was_full && resumed));
  stepper.Advance(1);
  Must(stepper->Stop());
  CHECK(SequenceOf(ReadWith(Reader::kJdk25, path)).numbers == Numbers{5});
}

TEST_CASE("a change of the working folder is no interruption") {
  const TempDir dir;
  const fs::path before = fs::current_path();
  fs::current_path(dir.Path());
  Stepper stepper(OptionsFor(FileOutput{"relative.jfr"}));
  fs::current_path(before);
  stepper.Advance(2);
  Must(stepper->Stop());
  CHECK(stepper.log().empty());
}

TEST_CASE("a single file is synced after its last write") {
  const TempDir dir;
  for (const char* const name : {"a.jfr", "a.jfr.zst"}) {
    std::atomic<bool> synced = false;
    Stepper stepper(
        OptionsFor(FileOutput{dir.Path(name)}),
        {[&](internal::File& real, uint64_t at, std::string_view bytes) {
           synced = false;
           return real.WriteAt(at, bytes);
         },
         [&] { synced = false; }, [&] { synced = true; }});
    stepper.Advance(1);
    CHECK_FALSE(synced);
    Must(stepper->Stop());
    CHECK(synced);
  }
}

}  // namespace

}  // namespace jfrw::test
