#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <string>

#include "absl/strings/match.h"
#include "tests/musl/musl_folder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

TEST_CASE("threads that are older than the library commit and are sampled") {
  const MuslFolder folder("library");
  const ProcessResult result =
      folder.Run({"loader", "library", "./libjfrw.so", "a.jfr"});
  INFO(Describe("loader", result));
  REQUIRE(result.exit_code == 0);
  const Recording recording = ReadWith(Reader::kJdk25, folder.Path("a.jfr"));
  CHECK(recording.Count("test.Event") == 3000);
  const auto samples = EventsIn(recording, "jdk.ExecutionSample", "Burn");
  CHECK(std::abs(std::ranges::count_if(samples, IsWhole) - 750) < 150);
}

TEST_CASE("exit() tells whether the frame of main() is still there") {
  const MuslFolder folder("library");
  CHECK(folder.Run({"leaves", "a.jfr", "exit"}).err.empty());
  CHECK(ReadWith(Reader::kJdk25, folder.Path("a.jfr")).Count("test.Event") ==
        1000);
  const ProcessResult returned = folder.Run({"leaves", "b.jfr", "return"});
  CHECK(returned.exit_code == 0);
  CHECK(absl::StrContains(returned.err, "main() returned"));
}

}  // namespace
}  // namespace jfrw::test
