#include <string>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace jfrw::test {
namespace {

TEST_CASE("skips", "[.subject]") {
  CHECK(true);
  SKIP("two\nlines");
}

TEST_CASE("returns", "[.subject]") {
  if (GENERATE(false, true, false)) return;
  CHECK(true);
}

TEST_CASE("passes", "[.subject]") { CHECK(true); }

TEST_CASE("a skip and a run without assertions each become a warning") {
  const TempDir dir;
  RunOrThrow({"/proc/self/exe", "[subject]", "--order", "decl"},
             {.env = {"TEST_WARNINGS_OUTPUT_FILE=" + dir.Path("warnings"),
                      "XML_OUTPUT_FILE=" + dir.Path("xml")}});
  CHECK(ReadFile(dir.Path("warnings")) ==
        "skipped: skips: two lines\n"
        "skipped: returns: it checked nothing\n");
}

}  // namespace
}  // namespace jfrw::test
