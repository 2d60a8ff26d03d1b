#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <string>

#include "absl/strings/match.h"
#include "tests/musl/musl_folder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

TEST_CASE("the static command records a program, and reports on it") {
  const MuslFolder folder("command");
  const auto measured = Measured(folder.Run(
      {"jfrw", "record", "-i", "1ms", "-f", "a.jfr", "--", "./workload", "cpu"},
      {"TMPDIR=" + folder.Path()}));
  CheckCpu(ReadWith(Reader::kJdk25, folder.Path("a.jfr")), measured);
  const ProcessResult report = folder.Run({"jfrw", "report", "a.jfr"});
  INFO(Describe("report", report));
  CHECK(report.exit_code == 0);
  CHECK(absl::StrContains(report.out, "InHandler"));
}

// Without arguments, so that nothing is sent.
TEST_CASE("push runs in the companion, or says that there is no loader") {
  const MuslFolder folder("command");
  const ProcessResult alone =
      folder.Run({"ld-musl-x86_64.so.1", "./companion", "push"});
  INFO(Describe("the companion", alone));
  CHECK(alone.exit_code == 2);
  const ProcessResult result = folder.Run({"jfrw", "push"});
  INFO(Describe("jfrw", result));
  if (std::filesystem::exists("/lib/ld-musl-x86_64.so.1")) {
    CHECK(result.err == alone.err);
  } else {
    CHECK(result.exit_code == 1);
    CHECK(absl::StrContains(result.err, "needs musl's loader"));
  }
  CHECK(folder.Run({"jfrw", "push", "--help"}).exit_code == 0);
}

}  // namespace
}  // namespace jfrw::test
