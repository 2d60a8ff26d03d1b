#include <algorithm>

#include "catch2/catch_test_macros.hpp"
#include "tests/support/files.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

TEST_CASE("the C example records its requests") {
  const TempDir dir;
  const std::string path = dir.Path("events.jfr");
  REQUIRE(Run({Runfile("examples/events"), path}).exit_code == 0);
  const auto requests = ReadEverywhere(path).OfType("example.Request");
  REQUIRE(requests.size() == 100);
  CHECK(std::ranges::count_if(requests, [](const ReadEvent& each) {
          return each.Text("path") == "/items/19" &&
                 each.Int("status") == 404 && each.Int("size") == 9216;
        }) == 1);
}

TEST_CASE("Mission Control sees the functions and lines of a script") {
  const TempDir dir;
  const std::string path = dir.Path("script.jfr");
  const ProcessResult run = Run({Runfile("examples/interpreter"),
                                 Runfile("examples/primes.script"), path});
  REQUIRE(run.out.starts_with("Result: 25997\n"));
  const auto samples =
      ReadWith(Reader::kJmc, path).OfType("jdk.ExecutionSample");
  const auto in_inner_loop =
      std::ranges::count_if(samples, [](const ReadEvent& each) {
        const ReadStack& stack = each.stack;
        return stack.size() == 3 && stack[0].class_name == "primes" &&
               stack[0].method == "is_prime" && stack[0].line >= 6 &&
               stack[0].line <= 9 && stack[1].method == "count_primes" &&
               stack[1].line == 15 && stack[2].method == "main" &&
               stack[2].line == 21;
      });
  CHECK(in_inner_loop > std::ssize(samples) / 2);
}

TEST_CASE(
    "a program that ends without a stop loses nothing, and its dead stack is "
    "left alone") {
  const TempDir dir;
  for (const std::string how : {"return", "exit"}) {
    RunOrThrow({Runfile("tests/jfrw/leaves"), dir.Path(how + ".jfr"), how},
               // ASan would move main's locals off the stack.
               {.env = {"ASAN_OPTIONS=detect_stack_use_after_return=0"}});
    const auto events =
        ReadWith(Reader::kJdk25, dir.Path(how + ".jfr")).OfType("test.Event");
    REQUIRE(events.size() == 1000);
    // After a return, the writer may have been in time to name the frame.
    if (how == "exit") CHECK(events.back().stack.front().method == "named");
  }
}

}  // namespace
}  // namespace jfrw::test
