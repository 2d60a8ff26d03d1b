// The preloaded library's files and descriptors, beside the program's.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <filesystem>

#include "absl/strings/match.h"
#include "tests/support/files.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

constexpr char kSample[] = "jdk.ExecutionSample";

std::string Preload() {
  return "LD_PRELOAD=" + Runfile("tools/preload/libjfrw_preload.so");
}

ProcessResult Profile(const TempDir& dir, const std::string& options,
                      const std::vector<std::string>& command) {
  // Without a limit, glibc opens a file to count processors for its tenth
  // arena.
  return Run(command, {.env = {Preload(), "MALLOC_ARENA_MAX=64",
                               "JFRW_OPTIONS=" + options},
                       .cwd = dir.Path()});
}

TEST_CASE("no descriptor of ours is ever in the program's table") {
  const TempDir dir;
  const ProcessResult run =
      Profile(dir, "file=app.jfr,event=cpu,lock,flush=1ms",
              {Runfile("tests/tools/preload/daemon"), "reuse"});
  INFO(Describe("daemon", run));
  CHECK(run.exit_code == 0);
  const Recording recording = ReadWith(Reader::kJdk25, dir.Path("app.jfr"));
  // Of the 100 intervals, our threads' have no samples, and on a busy machine
  // a thread that keeps reading clock() misses many ticks.
  CHECK(recording.Count(kSample) > 10);
  CHECK(recording.Count("jdk.JavaMonitorEnter") > 0);
}

TEST_CASE("a waiter that a signal suspends holds up no other") {
  const TempDir dir;
  CHECK(Profile(dir, "file=app.jfr,lock",
                {Runfile("tests/tools/preload/daemon"), "suspend"})
            .exit_code == 0);
}

TEST_CASE("no warning goes to a file that has taken the number of stderr") {
  const TempDir dir;
  CHECK(Profile(dir, "file=app.jfr",
                {Runfile("tests/tools/preload/daemon"), "stderr"})
            .exit_code == 0);
  CHECK(ReadFile(dir.Path("data")).empty());
}

TEST_CASE("a wrapper's samples outlive its exec") {
  const TempDir dir;
  const ProcessResult run = Profile(
      dir, "file=app.jfr,interval=4ms",
      {"bash", "--norc", "-c",
       "exec 3>out; for ((i = 0; i < 200000; i++)); do :; done; echo kept >&3; "
       "exec true"});
  CHECK(run.exit_code == 0);
  CHECK(ReadFile(dir.Path("out")) == "kept\n");
  CHECK(ReadWith(Reader::kJdk25, dir.Path("app.old-1.jfr")).Count(kSample) > 5);
}

TEST_CASE("a program runs although its output cannot be opened") {
  const TempDir dir;
  const ProcessResult run = Profile(dir, "file=missing/a.jfr", {"echo", "ran"});
  CHECK(run.exit_code == 0);
  CHECK(run.out == "ran\n");
  CHECK(
      absl::StrContains(run.err, "No such file or directory; running without"));
}

TEST_CASE("a recording leaves the program a share of the file system") {
  if (Run({"unshare", "-rm", "true"}).exit_code != 0)
    SKIP("we may not mount a file system");
  const TempDir dir;
  const std::string output = GENERATE("file=small/a.jfr", "repository=small/r");
  // Writes events until the log says that the recording has paused.
  const std::string script =
      "mkdir small && mount -t tmpfs -o size=400k none small && env " +
      Preload() + " JFRW_OPTIONS=interval=10us,flush=50ms,log=log," + output +
      " bash --norc -c 'until [[ $all == *full* ]]; do read -rd \"\" all <log "
      "|| :; done' "
      "&& "
      "head -c 16384 /dev/zero >small/own && cat $(find small -name '*.jfr' | "
      "sort) >kept.jfr";
  const ProcessResult run =
      Run({"unshare", "-rm", "sh", "-c", script}, {.cwd = dir.Path()});
  INFO(Describe("unshare", run));
  REQUIRE(run.exit_code == 0);
  CHECK(absl::StrContains(ReadFile(dir.Path("log")),
                          "the rest is left to the program"));
  CHECK(std::filesystem::file_size(dir.Path("kept.jfr")) > 200'000);
  CHECK(ReadWith(Reader::kJdk25, dir.Path("kept.jfr")).Count(kSample) > 0);
}

}  // namespace

}  // namespace jfrw::test
