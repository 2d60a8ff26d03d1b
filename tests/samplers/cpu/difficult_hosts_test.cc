// The preloaded library and the agent, in hosts that a profiler can harm.

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

std::string Built(const std::string& name) {
  return Runfile("tests/samplers/cpu/" + name);
}

std::vector<std::string> Preloaded(const std::string& file,
                                   const std::vector<std::string>& arguments) {
  std::vector<std::string> command = {
      "env", "LD_PRELOAD=" + Runfile("tools/preload/libjfrw_preload.so"),
      "JFRW_OPTIONS=file=" + file, Built("difficult_host")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

std::vector<std::string> Filtered(std::vector<std::string> command) {
  command.insert(command.begin(), {Built("difficult_host"), "seccomp"});
  return command;
}

std::string Unpack(const TempDir& dir) {
  WriteFile(dir.Path("lib.so"), ReadFile(Built("libdifficult_host.so")));
  return dir.Path("lib.so");
}

// The samples in the library's hidden function that reach `root`.
size_t WholeStacks(const Recording& recording, const std::string& root) {
  return std::ranges::count_if(
      recording.OfType("jdk.ExecutionSample"), [&](const ReadEvent& sample) {
        return HasMethod(sample, "(anonymous namespace)::HiddenWork") &&
               HasMethod(sample, root);
      });
}

TEST_CASE("a preloaded host lives through work on a small alternate stack") {
  const TempDir dir;
  const ProcessResult run = Run(Preloaded(dir.Path("a.jfr"), {"altstack"}));
  CHECK(run.signal == 0);
  CHECK(run.exit_code == 0);
}

TEST_CASE("a child that is forked among held locks is recorded") {
  const TempDir dir;
  const ProcessResult run = Run(Preloaded(dir.Path("a-%t.jfr"), {"fork"}),
                                {.timeout = absl::Seconds(15)});
  REQUIRE(run.exit_code == 0);
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(dir.Path()))
    files.push_back(entry.path());
  CHECK(std::ranges::count_if(ReadAllWith(Reader::kJdk25, files),
                              [](const Recording& recording) {
                                return WholeStacks(recording, "_start") >= 5;
                              }) == 5);
}

TEST_CASE("a deleted library is walked and named without process_vm_readv") {
  const TempDir dir;
  const std::string file = dir.Path("a.jfr");
  RunOrThrow(Filtered(Preloaded(file, {"library", Unpack(dir)})));
  CHECK(WholeStacks(ReadWith(Reader::kJdk25, file), "_start") >= 25);
}

TEST_CASE("a filtered JVM lives and its deleted JNI library is named") {
  const bool at_launch = GENERATE(true, false);
  CAPTURE(at_launch);
  const TempDir dir;
  const std::string file = dir.Path("a.jfr");
  std::vector<std::string> command = {JdkTool(17, "java"), "-cp",
                                      Built("programs.jar"), "Difficult",
                                      Unpack(dir)};
  if (at_launch) command.insert(command.begin() + 1, AgentFlag("file=" + file));
  Process jvm(Filtered(command));
  REQUIRE(jvm.ReadLine() == "ready");
  if (!at_launch) REQUIRE(Attach(17, jvm, "start,file=" + file));
  const ProcessResult run = jvm.Wait();
  INFO(Describe("java", run));
  REQUIRE(run.exit_code == 0);
  CHECK(WholeStacks(ReadWith(Reader::kJdk25, file), "work") >= 25);
}

}  // namespace
}  // namespace jfrw::test
