// The command of a release gives each program the libraries for its C library.

#include <filesystem>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

constexpr char kForGlibc[] = "tests/platforms/stand_in";
constexpr char kForMusl[] = "tests/platforms/musl/stand_in";
constexpr char kRelease[] = "tools/cli/jfrw_release";

// Has musl's loader, where the stand-in looks for it, and a file to map.
struct Folder : TempDir {
  Folder() {
    const std::string loader = "ld-musl-x86_64.so.1";
    fs::copy_file(ReadFile(Runfile("../musl_x86_64/prefix")) + "/lib/" + loader,
                  Path(loader));
    fs::copy_file(Runfile(kForGlibc), Path("libjvm.so"));
  }
};

struct Attached {
  ProcessResult command;
  ProcessResult jvm;
};

Attached Attach(const char* command, const char* stand_in) {
  const Folder folder;
  Process jvm({Runfile(stand_in), "libjvm.so"}, {.cwd = folder.Path()});
  REQUIRE(jvm.ReadLine() == "ready");
  return {Run({Runfile(command), "start", "-f", folder.Path("a.jfr"),
               std::to_string(jvm.pid())}),
          jvm.Wait()};
}

TEST_CASE("one command records programs for glibc and for musl") {
  const Folder folder;
  const ProcessResult result =
      RunOrThrow({Runfile(kRelease), "record", "--nativemem", "1m", "-f",
                  "a.jfr", "--", Runfile(GENERATE(kForGlibc, kForMusl))},
                 {.cwd = folder.Path()});
  CHECK_THAT(result.out, ContainsSubstring("libjfrw_preload.") &&
                             ContainsSubstring("libjfrw_malloc."));
  CHECK(ReadWith(Reader::kJdk25, folder.Path("a.jfr"))
            .Count("jdk.ActiveRecording") > 0);
}

TEST_CASE("one command gives each JVM an agent that its loader accepts") {
  const Attached attached = Attach(kRelease, GENERATE(kForGlibc, kForMusl));
  CHECK_THAT(attached.command.err,
             ContainsSubstring("the stand-in has loaded it"));
  CHECK_THAT(attached.jvm.out, ContainsSubstring("libjfrw_agent-"));
}

TEST_CASE("a later command has the same copy loaded, though it is deleted") {
  const Folder folder;
  Process jvm({Runfile(GENERATE(kForGlibc, kForMusl)), "libjvm.so"},
              {.cwd = folder.Path()});
  REQUIRE(jvm.ReadLine() == "ready");
  for (const char* verb : {"start", "status", "stop"}) {
    CHECK_THAT(Run({Runfile(kRelease), verb, std::to_string(jvm.pid())},
                   {.cwd = folder.Path()})
                   .err,
               ContainsSubstring("the stand-in has loaded it"));
  }
  const std::string loaded = jvm.Wait().out;
  CHECK(loaded.find("libjfrw_agent-") == loaded.rfind("libjfrw_agent-"));
}

TEST_CASE("a command without the agent for musl loads nothing there") {
  const Attached attached = Attach("tools/cli/jfrw", kForMusl);
  CHECK(attached.command.exit_code == 1);
  CHECK_THAT(attached.command.err,
             ContainsSubstring("uses musl, and this jfrw has libraries only"));
  CHECK(attached.jvm.out == "ready\ndone\n");
}

}  // namespace
}  // namespace jfrw::test
