// What flame and repair write, and what they say of a recording's end.

#include <sys/stat.h>

#include <filesystem>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "jfr_format/chunk.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/read/command.h"
#include "tests/tools/cli/read/crafted.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
namespace fs = std::filesystem;

struct Files {
  Files() {
    CraftedChunk chunk;
    chunk.AddSample(chunk.Class("a/B"), "run");
    WriteFile(in, chunk.Finish());
  }

  int Make(const std::string& command, const std::string& name) const {
    return Jfrw({command, in, "-o", dir.Path(name)}).exit_code;
  }

  TempDir dir;
  std::string in = dir.Path("in.jfr");
};

TEST_CASE("an output is of the kind that its name says, or is refused") {
  const Files files;
  for (const std::string name : {"x.pdf", "x.PNG", "x.jfr", "x.jfr.zst"})
    CHECK(files.Make("flame", name) == 2);
  for (const std::string name : {"x.html", "x.jfr.gz", "x.jfr.zst"})
    CHECK(files.Make("repair", name) == 2);
  CHECK(Jfrw({"flame", files.in, "--collapsed", "-o", files.dir.Path("x.html")})
            .exit_code == 2);
  CHECK(std::distance(fs::directory_iterator(files.dir.Path()), {}) == 1);
  REQUIRE(files.Make("flame", "x.folded") == 0);
  CHECK(ReadFile(files.dir.Path("x.folded")) == "a.B.run 1\n");
}

TEST_CASE("an output replaces its own kind or an empty file, and no other") {
  const Files files;
  const auto refused = [&](const std::string& command, const std::string& name,
                           const std::string& contents) {
    CAPTURE(command, name);
    WriteFile(files.dir.Path(name), contents);
    CHECK(files.Make(command, name) == 2);
    CHECK((ReadFile(files.dir.Path(name)) == contents));
    WriteFile(files.dir.Path(name), "");
    CHECK(files.Make(command, name) == 0);
    CHECK(files.Make(command, name) == 0);
  };
  refused("flame", "recording", ReadFile(files.in));
  refused("flame", "notes.txt", "Chapter 1\n\nNotes\n");
  refused("flame", "page.html", "PK\3\4");
  refused("repair", "page", "<!DOCTYPE html>");
  refused("repair", "jar", ReadFile(Runfile("tests/tools/cli/read/pack.jar")));
}

TEST_CASE("an output is no more readable than its input") {
  umask(022);
  const Files files;
  for (const auto [given, derived] :
       {std::pair{0644, 0644}, {0444, 0644}, {0640, 0640}, {0600, 0600}}) {
    // Each round replaces the files of the one before.
    fs::permissions(files.in, fs::perms(given));
    for (const std::string name : {"out.jfr", "out.html"}) {
      CAPTURE(given, name);
      REQUIRE(files.Make(name == "out.jfr" ? "repair" : "flame", name) == 0);
      CHECK(int(fs::status(files.dir.Path(name)).permissions()) == derived);
    }
  }
}

TEST_CASE("a recording that was cut short says so, and no other does") {
  TestRecorder recorder(WithNumberResolver());
  const auto samples = recorder.DeclareSamples();
  const Frame stack[] = {{1, 1}};
  samples.CommitWith({.stack = stack}, ThreadState::kDefault);
  Must(recorder->Flush());
  const Files files;
  const std::string killed = recorder.Snapshot();
  const std::string dump = files.dir.Path("dump.jfr");
  Must(recorder->Dump(dump));
  recorder.Rotate();
  samples.CommitWith({.stack = stack}, ThreadState::kDefault);
  const std::string finished = recorder.Finish();
  const std::string bytes = ReadFile(finished);
  const std::string torn = files.dir.Path("torn.jfr");
  WriteFile(torn, bytes.substr(0, bytes.size() - 20));

  const auto repaired = [&](const std::string& path) {
    std::string out = files.dir.Path("repaired.jfr");
    REQUIRE(Jfrw({"repair", path, "-o", out}).exit_code == 0);
    return out;
  };
  const auto check = [&](const std::string& path, bool cut_short) {
    CAPTURE(path);
    const ProcessResult report = Jfrw({"report", path});
    const ProcessResult flame = Jfrw({"flame", path, "-o", "-"});
    CHECK(report.exit_code + flame.exit_code == 0);
    for (const std::string& said : {report.out, flame.err, flame.out})
      CHECK((said.find("cut short") != std::string::npos) == cut_short);
    CHECK((report.out.find("nothing reported") == std::string::npos) ==
          cut_short);
  };
  check(killed, true);
  check(repaired(killed), true);
  check(finished, false);
  check(repaired(finished), false);
  check(dump, false);
  check(files.in, false);
  check(repaired(torn), true);
  // That file ends in a filler.
  CHECK(ReadEverywhere(repaired(torn)).Count("jdk.ExecutionSample") > 0);
}

TEST_CASE("Grafana reads a file that was killed as it grew, once repaired") {
  const Files files;
  const std::string chunk = ReadFile(files.in);
  // The pad covers the filler already, and the chunk's size does not yet.
  constexpr size_t kFillerSize = 4096;
  std::string grown =
      chunk + format::PadHeader(format::kPadHeaderSize + kFillerSize);
  format::PutBigEndian(&grown[8], uint64_t{grown.size()});
  std::string filler = format::FillerStart(
      {.metadata_id = 1,
       .time = format::TimeOfChunk(chunk).value_or(format::ChunkTime{})},
      kFillerSize);
  filler.resize(kFillerSize);
  WriteFile(files.in, grown + filler);
  CHECK_THROWS_WITH(ReadWith(Reader::kGrafana, files.in),
                    ContainsSubstring("invalid event size"));
  REQUIRE(files.Make("repair", "out.jfr") == 0);
  CHECK(ReadWith(Reader::kGrafana, files.dir.Path("out.jfr")).events.size() ==
        1);
}

TEST_CASE("a report states a lost output and the share of biased samples") {
  CraftedChunk chunk;
  chunk.Add(chunk.Declare({.name = "jfrw.OutputLost", .fields = {{"count"}}}),
            {12});
  const uint64_t bias = chunk.Declare(
      {.name = "jfrw.SafepointBias", .fields = {{"stacks"}, {"biasedStacks"}}});
  chunk.Add(bias, {16, 8});
  chunk.Add(bias, {16, 0});
  const Files files;
  WriteFile(files.in, chunk.Finish());
  CHECK_THAT(Jfrw({"report", files.in}).out,
             ContainsSubstring("Lost:     12 earlier events") &&
                 ContainsSubstring("Bias:     25% of CPU samples"));
}

}  // namespace
}  // namespace jfrw::test
