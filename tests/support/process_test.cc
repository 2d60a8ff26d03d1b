#include "tests/support/process.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <string>

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("Run reports output, status and usage") {
  const ProcessResult result =
      Run({"sh", "-c", "echo $TEST_SRCDIR; pwd >&2; exit 3"},
          {.env = {"TEST_SRCDIR=replaced"}, .cwd = "/"});
  CHECK(result.out == "replaced\n");
  CHECK(result.err == "/\n");
  CHECK(result.exit_code == 3);
  CHECK(result.signal == 0);
  CHECK(result.cpu_seconds > 0);
  CHECK(result.max_rss_kb > 0);
}

TEST_CASE("more data than the pipes hold does not deadlock") {
  const std::string line(3 << 20, 'x');
  Process tee({"tee", "/dev/stderr"});
  tee.WriteLine(line);
  CHECK(tee.ReadLine().size() == line.size());
  CHECK(tee.Wait().err.size() == line.size() + 1);
}

TEST_CASE("a child can be talked to and killed") {
  Process cat({"cat"});
  cat.WriteLine("one\ntwo");
  CHECK(cat.ReadLine() == "one");
  CHECK(cat.ReadLine() == "two");
  cat.Kill(SIGKILL);
  const ProcessResult result = cat.Wait();
  CHECK(result.signal == SIGKILL);
  CHECK(result.exit_code == -1);
  CHECK(result.out == "one\ntwo\n");
  CHECK_THROWS_WITH(cat.WriteLine("late"), ContainsSubstring("stdin"));
}

TEST_CASE("destruction leaves no child behind") {
  const pid_t pid = Process({"sleep", "100"}).pid();
  CHECK(kill(pid, 0) == -1);
}

TEST_CASE("a sanitizer's report throws, whatever the exit code") {
  for (const char* report :
       {"==1==ERROR: AddressSanitizer: heap-use-after-free",
        "a.cc:1:2: runtime error: signed integer overflow"}) {
    CHECK_THROWS_WITH(Run({"sh", "-c", R"(echo "$0" >&2)", report}),
                      ContainsSubstring("a sanitizer found an error"));
  }
}

TEST_CASE("failures give the command and its output") {
  CHECK_THROWS_WITH(Run({"/no/such/program"}),
                    ContainsSubstring("cannot start") &&
                        ContainsSubstring("/no/such/program"));
  CHECK_THROWS_WITH(Run({"sh", "-c", "echo $((6 * 7)); exec sleep 100"},
                        {.timeout = absl::Seconds(1)}),
                    ContainsSubstring("timed out") && ContainsSubstring("42"));
  CHECK_THROWS_WITH(
      Process({"sh", "-c", "echo $((6 * 7)) >&2"}).ReadLine(),
      ContainsSubstring("stdout ended") && ContainsSubstring("42"));
}

}  // namespace
}  // namespace jfrw::test
