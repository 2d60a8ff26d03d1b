// `jfrw dump --last`, and a repository across kills of the JVM.
#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "jfr_format/chunk.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/record/harness.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

// When the last chunk of a plain recording ends.
int64_t EndOf(const std::string& path) {
  const std::string bytes = ReadFile(path);
  int64_t end = 0;
  for (size_t at = 0; at < bytes.size();) {
    const format::ChunkTime time =
        format::TimeOfChunk(bytes.substr(at, format::kChunkHeaderSize))
            .value_or(format::ChunkTime{});
    end = std::max(end, time.start_nanos + time.duration_nanos);
    size_t size = 0;
    for (const char byte : bytes.substr(at + 8, 8))
      size = size << 8 | static_cast<uint8_t>(byte);
    at += size;
  }
  return end;
}

int64_t BurningSince(const Recording& recording, int64_t nanos) {
  Recording later = recording;
  std::erase_if(later.events, [&](const ReadEvent& event) {
    return event.start_nanos < nanos;
  });
  return Burning(later);
}

TEST_CASE("dump --last holds exactly that time, from any output") {
  const std::string output =
      GENERATE("file=app.jfr", "file=app.jfr.zst,jfrsync=+jdk.CPULoad",
               "repository=chunks,compress");
  CAPTURE(output);
  const TempDir dir;
  const ProcessOptions in_dir{.cwd = dir.Path()};
  Console jvm(25, {AgentFlag(output)}, in_dir);
  jvm.Burn(100);
  std::this_thread::sleep_for(400ms);
  jvm.Burn(800);
  Expect(0, {"dump", "--last", " 600 MS", "-f", "part.jfr", jvm.pid}, in_dir);
  Expect(0, {"dump", "--last=1h", "-f", "all.jfr", jvm.pid}, in_dir);
  const auto read =
      ReadAllWith(Reader::kJdk25, {dir.Path("part.jfr"), dir.Path("all.jfr")});
  const int64_t begin = EndOf(dir.Path("part.jfr")) - 600'000'000;
  CHECK(Burning(read[0]) >= BurningSince(read[1], begin + 1'000'000));
  CHECK(Burning(read[0]) <= BurningSince(read[1], begin - 1'000'000));
  CHECK(Burning(read[0]) < Burning(read[1]));
  for (const std::string& name : List(dir.Path()))
    CHECK_FALSE(name.starts_with(".jfrw-last"));
  if (output != "file=app.jfr") return;

  CHECK_THAT(Expect(0, {"dump", "--last", "1", jvm.pid}, in_dir),
             ContainsSubstring("/jfrw-" + jvm.pid));
  Expect(0, {"dump", "--last", "1h", "-f", "a.collapsed", jvm.pid}, in_dir);
  CHECK_THAT(ReadFile(dir.Path("a.collapsed")), ContainsSubstring("burn"));
  Expect(0, {"dump", "--last", "1s", "-f", "a.jfr.zst", jvm.pid}, in_dir);
  CHECK(ReadFile(dir.Path("a.jfr.zst")).starts_with("\x28\xB5"));
  CHECK_THAT(
      Expect(2, {"dump", "--last", "1s", "-f", "app.jfr", jvm.pid}, in_dir),
      ContainsSubstring("own file"));
  CHECK_THAT(Expect(2, {"dump", "--last", "soon", jvm.pid}),
             ContainsSubstring("soon"));
  for (const char* const command : {"stop", "start"}) {
    CHECK_THAT(Expect(2, {command, "--last", "1s", jvm.pid}),
               ContainsSubstring("goes with dump"));
  }
}

TEST_CASE(
    "a repository's readers join killed runs, which a later one expires") {
  const TempDir dir;
  const std::string folder = dir.Path("chunks");
  const std::string options = "flush=20ms,repository=" + folder;
  const auto collapsed = [&] {
    return Run(Jfrw({"flame", folder, "--collapsed", "-o", "-"})).out;
  };
  Console first(25, {AgentFlag(options + ",compress")});
  first.Burn();
  Await([&] { return collapsed().find("burn") != std::string::npos; });
  first.process.Kill(SIGKILL);
  first.process.Wait();
  Expect(0, {"cut", folder, "-o", dir.Path("first.jfr")});

  Console second(25, {AgentFlag(options + ",exclusive,maxsize=100m")});
  second.Burn();
  Expect(0, {"dump", "-f", dir.Path("second.jfr"), second.pid});
  // The open chunk grows while it is read.
  Expect(0, {"cut", folder, "--from", "-1h", "-o", dir.Path("both.jfr")});
  const auto read = ReadAllWith(
      Reader::kJmc,
      {dir.Path("first.jfr"), dir.Path("second.jfr"), dir.Path("both.jfr")});
  CHECK(Burning(read[0]) > 0);
  CHECK(Burning(read[2]) == Burning(read[0]) + Burning(read[1]));
  second.process.Kill(SIGKILL);
  second.process.Wait();

  const Names earlier = List(folder);
  const Console third(25, {AgentFlag(options + ",exclusive,maxage=1ms")});
  Await([&] {
    return std::ranges::none_of(earlier, [&](const std::string& name) {
      return name.starts_with("jfrw-") && fs::exists(fs::path(folder) / name);
    });
  });
}

}  // namespace
}  // namespace jfrw::test
