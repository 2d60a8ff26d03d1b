// A build for one platform refuses programs and JVMs of another.

#include <elf.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/files.h"
#include "tests/support/jdks.h"
#include "tests/support/process.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;

std::string Own(const std::string& name) {
  return Runfile("tests/platforms/" + name);
}

std::string WriteProgram(const std::string& path, const std::string& bytes) {
  fs::create_directories(fs::path(path).parent_path());
  WriteFile(path, bytes);
  fs::permissions(path, fs::perms::owner_all);
  return path;
}

std::string StandInFor(int machine) {
  std::string bytes = ReadFile(Own("stand_in"));
  bytes[offsetof(Elf64_Ehdr, e_machine)] = static_cast<char>(machine);
  return bytes;
}

ProcessResult Record(const TempDir& dir, const std::vector<std::string>& words,
                     std::vector<std::string> environment = {}) {
  std::vector<std::string> command = {Runfile("tools/cli/jfrw"), "record", "-f",
                                      "a.jfr"};
  command.insert(command.end(), words.begin(), words.end());
  return Run(command, {.env = std::move(environment), .cwd = dir.Path()});
}

void CheckRefused(const TempDir& dir, const ProcessResult& result,
                  const std::string& reason) {
  CHECK(result.exit_code == 1);
  CHECK(result.out.empty());
  CHECK_THAT(result.err, ContainsSubstring(reason));
  CHECK_FALSE(fs::exists(dir.Path("a.jfr")));
}

constexpr char kOnlyGlibc[] =
    "uses musl, and this jfrw has libraries only for glibc";

TEST_CASE("a program for musl is refused, also as a script's interpreter") {
  const TempDir dir;
  const std::string program = Own("asks_for_musl");
  CheckRefused(dir, Record(dir, {"--", program}), kOnlyGlibc);
  fs::copy_file(program, dir.Path("shell"));
  WriteProgram(dir.Path("inner"), "#! ./shell\t-e\n");
  WriteProgram(dir.Path("outer"), "#!./inner\n");
  CheckRefused(dir, Record(dir, {"--", "./outer"}), kOnlyGlibc);
}

TEST_CASE("a program for glibc counts as musl's if its loader runs musl's") {
  const TempDir dir;
  WriteProgram(dir.Path("ld-linux-x86-64.so.2"),
               ReadFile(Own("asks_for_musl")));
  CheckRefused(dir, Record(dir, {"--", Own("asks_for_glibc")}), kOnlyGlibc);
}

TEST_CASE("--java goes by the JVM of JAVA_HOME, or else of PATH") {
  const TempDir dir;
  WriteProgram(dir.Path("jdk/bin/java"), ReadFile(Own("asks_for_musl")));
  const std::vector<std::string> words = {"--java", "--", Own("stand_in")};
  const std::string path = "PATH=" + dir.Path("jdk/bin");
  CheckRefused(dir, Record(dir, words, {"JAVA_HOME=" + dir.Path("jdk")}),
               kOnlyGlibc);
  CheckRefused(dir, Record(dir, words, {"JAVA_HOME=", path}), kOnlyGlibc);
  WriteProgram(dir.Path("glibc/bin/java"), ReadFile(Own("stand_in")));
  CHECK(Record(dir, words, {"JAVA_HOME=" + dir.Path("glibc"), path}).out ==
        "done\n");
}

TEST_CASE("a program for another processor is refused by name") {
  const auto [machine, name] =
      GENERATE(table<int, std::string>({{EM_386, "32-bit x86"},
                                        {EM_ARM, "32-bit Arm"},
                                        {EM_S390, "ELF machine 22"}}));
  const TempDir dir;
  WriteProgram(dir.Path("program"), StandInFor(machine));
  CheckRefused(dir, Record(dir, {"--", "./program"}),
               "is built for " + name + ", and this jfrw for ");
}

TEST_CASE(
    "a damaged program or a script that runs itself fails as in a shell") {
  const TempDir dir;
  WriteProgram(dir.Path("program"),
               GENERATE(std::string("#!./program\n"),
                        ReadFile(Own("stand_in")).substr(0, 100)));
  const ProcessResult result = Record(dir, {"--", "./program"});
  CHECK(result.exit_code > 1);
  CHECK_THAT(result.err, !ContainsSubstring("this jfrw"));
}

TEST_CASE("a JVM for another processor is refused before anything is loaded") {
  const TempDir dir;
  Process jvm({Own("stand_in"),
               WriteProgram(dir.Path("libjvm.so"), StandInFor(EM_386))});
  REQUIRE(jvm.ReadLine() == "ready");
  const std::string pid = std::to_string(jvm.pid());
  CheckRefused(dir, Record(dir, {"-d", "1", pid}),
               "process " + pid + " is built for 32-bit x86");
  CHECK(jvm.Wait().out == "ready\ndone\n");
}

TEST_CASE("the jar picks its agent by what is mapped, and names one it lacks") {
  const std::string out =
      RunOrThrow({JdkTool(8, "java"), "-cp",
                  Own("folders.jar") + ":" + Runfile("java/jfrw.jar"),
                  "jfrw.internal.Folders"})
          .out;
  CHECK_THAT(out, ContainsSubstring("Alpine: Linux-aarch64-musl\n"
                                    "Debian's musl: Linux-aarch64-musl\n"
                                    "upgraded: Linux-aarch64-musl\n"
                                    "glibc on Alpine: Linux-aarch64\n"
                                    "old glibc: Linux-aarch64\n"
                                    "no /proc: Linux-aarch64\n"));
  CHECK_THAT(out, ContainsSubstring("this jar has no agent for Linux-s390x;"));
}

}  // namespace
}  // namespace jfrw::test
