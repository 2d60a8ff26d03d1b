// The forms of input that the commands read or refuse.

#include <zstd.h>

#include <random>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/tools/cli/read/command.h"
#include "tests/tools/cli/read/crafted.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;

const TempDir& Dir() {
  static const TempDir kDir;
  return kDir;
}

// The name says nothing of the content.
std::string Saved(std::string_view bytes) {
  WriteFile(Dir().Path("in.jfr"), bytes);
  return Dir().Path("in.jfr");
}

std::string Collapsed(std::string_view bytes) {
  const ProcessResult run =
      Jfrw({"flame", Saved(bytes), "--collapsed", "-o", "-"});
  return run.out + run.err;
}

// With 200 MiB of address space and 10 s of CPU.
ProcessResult Confined(std::vector<std::string> words) {
  words.insert(words.begin(),
               {"sh", "-c", R"(ulimit -v 204800; ulimit -t 10; exec "$0" "$@")",
                Runfile("tools/cli/jfrw")});
  return Run(words);
}

// Larger than the reader's buffers, even when it is compressed.
std::string NoisyChunk() {
  CraftedChunk chunk;
  std::mt19937 random(1);
  std::string noise(1'500'000, ' ');
  for (char& c : noise) c = static_cast<char>(' ' + random() % 90);
  chunk.PooledString(noise);
  chunk.AddSample(chunk.Class("a/B"), "run");
  return chunk.Finish();
}

TEST_CASE("gzip, zip and lz4 are read by their content, whole or cut off") {
  const std::string plain = Dir().Path("plain");
  const std::string chunk = NoisyChunk();
  WriteFile(plain, chunk + chunk);
  RunOrThrow(
      {JdkTool(17, "java"), "-cp",
       Runfile("tests/tools/cli/read/pack.jar") + ":" + MavenJar("lz4-java"),
       "Pack", plain});
  for (const std::string format : {".gzip", ".zip", ".lz4"}) {
    CAPTURE(format);
    const std::string packed = ReadFile(plain + format);
    CHECK(Collapsed(packed) == "a.B.run 2\n");
    if (format != ".zip") CHECK(Collapsed(packed + packed) == "a.B.run 4\n");

    const std::string out = Dir().Path("out.jfr");
    const std::string torn = Saved(packed.substr(0, packed.size() * 3 / 4));
    CHECK(Jfrw({"report", torn}).exit_code == 3);
    REQUIRE(Jfrw({"repair", torn, "-o", out}).exit_code == 0);
    CHECK((ReadFile(out) == chunk));
  }
  CHECK(Collapsed(ReadFile(plain + ".folder")) == "a.B.run 4\n");

  std::string corrupt = ReadFile(plain + ".gzip");
  corrupt[corrupt.size() - 6] ^= 1;  // In the checksum.
  CHECK_THAT(Collapsed(corrupt), ContainsSubstring("damaged at offset") &&
                                     ContainsSubstring("gzip"));
  CHECK_THAT(Jfrw({"report", Runfile("tests/tools/cli/read/pack.jar")}).err,
             ContainsSubstring("holds no recording"));
}

TEST_CASE("format 1.0 is read as the JDK reads it") {
  CraftedChunk chunk;
  chunk.AddSample(chunk.Class("a/B"), "run");
  chunk.AddSetting(chunk.DeclareStandard("jdk.ExecutionSample"), "period",
                   chunk.PooledString("20 ms"));
  const std::string path = Saved(chunk.Finish(1));
  const auto samples =
      ReadWith(Reader::kJdk17, path).OfType("com.oracle.jdk.ExecutionSample");
  REQUIRE(samples.size() == 1);
  CHECK(samples[0].stack[0].method == "run");
  CHECK_THAT(Jfrw({"report", path}).out,
             ContainsSubstring("1    20.00 ms  a.B.run\n"));
}

TEST_CASE("format 0.9 is refused by name") {
  const std::string path =
      Saved(std::string("FLR\0\0\0\0\x09", 8).append(100, 'x'));
  for (const ProcessResult& run :
       {Jfrw({"report", path}),
        Jfrw({"repair", path, "-o", Dir().Path("old.jfr")})}) {
    CHECK(run.exit_code == 1);
    CHECK_THAT(run.err, ContainsSubstring(path) &&
                            ContainsSubstring("format 0.9") &&
                            !ContainsSubstring("damaged"));
  }
}

TEST_CASE("a small file that unpacks to a huge chunk is refused early") {
  const auto frame = [](std::string_view plain) {
    std::string packed(ZSTD_compressBound(plain.size()), '\0');
    packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(),
                                plain.size(), 1));
    return packed;
  };
  std::string header = CraftedChunk().Finish().substr(0, 68);
  header.replace(8, 8, "\0\0\0\0\x40\0\0\0", 8);  // 1 GiB.
  std::string bomb = frame(header);
  const std::string zeros = frame(std::string(size_t{8} << 20, '\0'));
  for (int i = 0; i < 128; ++i) bomb += zeros;
  const ProcessResult run = Confined({"report", Saved(bomb)});
  CHECK(run.exit_code == 1);
  CHECK_THAT(run.err, ContainsSubstring("in.jfr\" is past a limit"));
}

TEST_CASE("a pooled string costs the same however often it is used") {
  CraftedChunk chunk;
  const uint32_t type = chunk.Class(std::string(500'000, 'C'));
  for (int i = 0; i < 4000; ++i) chunk.AddSample(type, std::to_string(i));
  const uint32_t value = chunk.PooledString(std::string(1'000'000, '1'));
  const uint64_t sample = chunk.DeclareStandard("jdk.ExecutionSample");
  const uint64_t wait = chunk.DeclareStandard("jdk.ThreadPark");
  for (int i = 0; i < 100'000; ++i) {
    chunk.AddSetting(sample, "period", value);
    chunk.Add(wait, {5, CraftedChunk::kThread, 0, type, 0, 0, 0});
  }
  const std::string path = Saved(chunk.Finish());

  const ProcessResult report = Confined({"report", "-n", "1", path});
  CHECK(report.exit_code == 0);
  CHECK(report.out.find("4000 CPU samples") != std::string::npos);
  const ProcessResult flame = Confined({"flame", path, "-o", "-"});
  CHECK(flame.exit_code == 1);
  CHECK_THAT(flame.err, ContainsSubstring("in.jfr\" is past a limit"));
}

TEST_CASE("hidden classes lose what differs between runs, and others nothing") {
  CraftedChunk chunk;
  for (const char* const name :
       {"a/B$$Lambda$215/1487059223", "a/B$$Lambda$7.224063653",
        "a/B$$Lambda$171+0x0000000800ed2ad8/1423978346",
        "a/B$$Lambda+0x00007f0ac440d628.42938372",
        "a/B$$Lambda$70/0x0000000800c3a1a0", "a/B$$Lambda.0x000000003b045a10",
        "LambdaForm$MH/1751499036", "LambdaForm$MH+0x0000000800f8c800/17514",
        "a/Hidden/0x0000000051040800", "a/B$1", "a/B$$Lambda$Own", "v/0x12",
        "script.1"}) {
    chunk.AddSample(chunk.Class(name), "run");
  }
  CHECK(Collapsed(chunk.Finish()) ==
        "LambdaForm$MH.run 2\na.B$$Lambda$Own.run 1\na.B$$Lambda.run 6\n"
        "a.B$1.run 1\na.Hidden.run 1\nscript.1.run 1\nv.0x12.run 1\n");
}

TEST_CASE("Datadog's samples count once, and what is left out is listed") {
  CraftedChunk chunk;
  const auto declare = [&](const std::string& name) {
    return chunk.Declare(
        {.name = name,
         .fields = {EventThreadField(), StackTraceField(), {"weight"}}});
  };
  const uint32_t type = chunk.Class("D");
  constexpr uint64_t kThread = CraftedChunk::kThread;
  chunk.Add(declare("datadog.ExecutionSample"),
            {kThread, chunk.StackOfOneFrame(type, "work"), 3});
  chunk.Add(declare("datadog.MethodSample"),
            {kThread, chunk.StackOfOneFrame(type, "wait"), 2});
  chunk.Add(declare("datadog.QueueSample"), {kThread, 0, 1});
  chunk.Add(declare("acme.Tick"),
            {kThread, chunk.StackOfOneFrame(type, "tick"), 1});
  chunk.Add(chunk.Declare({.name = "datadog.DatadogProfilerConfig",
                           .fields = {{"cpuInterval"}, {"wallInterval"}}}),
            {10, 50});
  const std::string datadog = chunk.Finish();
  CHECK_THAT(Jfrw({"report", Saved(datadog)}).out,
             ContainsSubstring("3    30.00 ms  D.work\n") &&
                 ContainsSubstring("2   100.00 ms  D.wait\n") &&
                 ContainsSubstring(
                     "Left out: acme.Tick (1), datadog.QueueSample (1)\n"));

  const auto jdk_chunk = [](int64_t start_second) {
    CraftedChunk jdk;
    jdk.AddSample(jdk.Class("J"), "work");
    return jdk.Finish(2, start_second);
  };
  CHECK(Collapsed(jdk_chunk(1) + datadog) == "D.work 3\n");
  CHECK(Collapsed(jdk_chunk(10) + datadog) == "D.work 3\nJ.work 1\n");
}

}  // namespace
}  // namespace jfrw::test
