#include "tests/support/files.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <string>

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;

TEST_CASE("files round-trip in a folder that is then removed") {
  std::string folder;
  {
    const TempDir dir;
    folder = dir.Path();
    const std::string contents = std::string(100'000, '\0') + "\r\n";
    WriteFile(dir.Path("a"), contents);
    CHECK(ReadFile(folder + "/a") == contents);
    WriteFile(dir.Path("a"), "");
    CHECK(ReadFile(dir.Path("a")).empty());
  }
  CHECK_FALSE(std::filesystem::exists(folder));
}

TEST_CASE("file errors name the path") {
  const TempDir dir;
  CHECK_THROWS_WITH(ReadFile(dir.Path("gone")), ContainsSubstring("gone"));
  CHECK_THROWS_WITH(ReadFile(dir.Path()), ContainsSubstring(dir.Path()));
  CHECK_THROWS_WITH(WriteFile(dir.Path("x/y"), ""), ContainsSubstring("x/y"));
  CHECK_THROWS_WITH(Runfile("no/such"), ContainsSubstring("no/such"));
}

TEST_CASE("runfiles are found by absolute path") {
  const std::string path = Runfile("tests/support/files_test");
  CHECK(path.starts_with('/'));
  CHECK(std::filesystem::equivalent(path, "/proc/self/exe"));
}

}  // namespace
}  // namespace jfrw::test
