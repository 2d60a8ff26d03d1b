#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <string>

#include "absl/strings/match.h"
#include "tests/musl/musl_folder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

TEST_CASE("the agent loads into a program that has threads, and answers") {
  const MuslFolder folder("agent");
  const auto load = [&](const std::string& options) {
    const ProcessResult result =
        folder.Run({"loader", "agent", "./libjfrw_agent.so", options});
    INFO(Describe("loader", result));
    CHECK(result.exit_code == 0);
    CHECK(result.out == "-1\n");
    return result.err;
  };
  CHECK(absl::StrContains(load("start,file=a.jfr"), "has no JVMTI"));
  CHECK(absl::StrContains(load("start,interval=soon"), "soon"));
}

TEST_CASE("a new copy of the agent defers to one whose file is deleted") {
  const MuslFolder folder("agent");
  std::filesystem::copy_file(folder.Path("libjfrw_agent.so"),
                             folder.Path("libjfrw_agent-1.so"));
  const ProcessResult result = folder.Run(
      {"loader", "upgrade", "./libjfrw_agent-1.so", "./libjfrw_agent.so"});
  CHECK(absl::StrContains(result.out, "libjfrw_agent-1.so"));
  CHECK_FALSE(absl::StrContains(result.out, "libjfrw_agent.so"));
}

TEST_CASE("the agent's parts that depend on the libraries work") {
  const ProcessResult result = MuslFolder("agent").Run({"parts"});
  INFO(Describe("parts", result));
  CHECK(result.out == "faults\nkeys\nstack\nsignatures\n");
}

}  // namespace
}  // namespace jfrw::test
