#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <string>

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

TEST_CASE("a program that ends without a stop loses nothing") {
  const MuslFolder folder("library");
  for (const std::string how : {"return", "exit"}) {
    CHECK(folder.Run({"leaves", how + ".jfr", how}).exit_code == 0);
    const auto events = ReadWith(Reader::kJdk25, folder.Path(how + ".jfr"))
                            .OfType("test.Event");
    REQUIRE(events.size() == 1000);
    // Only the frame of main() that called exit() is still there to be read.
    if (how == "exit") CHECK(events.back().stack.front().method == "named");
  }
}

}  // namespace
}  // namespace jfrw::test
