#include "tests/support/jdks.h"

#include <catch2/catch_test_macros.hpp>
#include <string>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace jfrw::test {
namespace {

TEST_CASE("each JDK runs and is the version asked for") {
  for (const int version : {8, 11, 17, 21, 25}) {
    const std::string number = version == 8 ? "1.8" : std::to_string(version);
    const ProcessResult result = Run({JdkTool(version, "java"), "-version"});
    CHECK(result.err.starts_with("openjdk version \"" + number + "."));
  }
  CHECK_THROWS(JdkHome(9));
  CHECK_THROWS(JdkTool(17, "no-such-tool"));
}

TEST_CASE("jars are found by artifact id") {
  CHECK(ReadFile(MavenJar("h2")).starts_with("PK"));
  CHECK_THROWS(MavenJar("no-such-jar"));
}

}  // namespace
}  // namespace jfrw::test
