#include <cstdint>
#include <set>
#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "tests/support/files.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

TEST_CASE("waits that are under way at exit have their stack and owner") {
  // At 200 ms, the short wait before makes these look unlikely to be recorded.
  const std::string options = GENERATE("event=cpu,lock", "lock=200ms");
  CAPTURE(options);
  const TempDir dir;
  const ProcessResult run = RunOrThrow(
      {Runfile("tests/tools/preload/crowd")},
      {.env = {"LD_PRELOAD=" + Runfile("tools/preload/libjfrw_preload.so"),
               "JFRW_OPTIONS=file=a.jfr," + options},
       .cwd = dir.Path()});
  CHECK(run.err == "");
  std::set<int64_t> waiters;
  for (const ReadEvent& wait : ReadWith(Reader::kJdk25, dir.Path("a.jfr"))
                                   .OfType("jdk.JavaMonitorEnter")) {
    const ReadThread thread = wait.thread.value_or(ReadThread{});
    if (thread.os_name != "waiter") continue;
    REQUIRE(wait.stack.front().method == "Wait");
    REQUIRE(wait.Text("previousOwner") == "crowd");
    waiters.insert(thread.os_id);
  }
  CHECK(waiters.size() == 1500);
}

}  // namespace
}  // namespace jfrw::test
