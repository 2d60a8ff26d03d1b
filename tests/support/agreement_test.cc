#include "tests/support/agreement.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <utility>

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;

ReadEvent Sample(int64_t start_nanos, std::string method) {
  return {.type = "jdk.ExecutionSample",
          .start_nanos = start_nanos,
          .thread = ReadThread{.os_name = "main", .os_id = 7},
          .stack = ReadStack({ReadFrame{"A", std::move(method), "()V"}})};
}

TEST_CASE("two readings are compared") {
  const Recording expected{{Sample(10'000, "f"), Sample(20'000, "g")}};
  Recording actual{{Sample(20'000, "g"), Sample(10'000, "f")}};
  ReadEvent& event = actual.events[0];
  const auto verdict = [&](Comparison comparison = {}) {
    return FindDisagreement(expected, actual, comparison).value_or("agree");
  };

  SECTION("by time, to a microsecond") {
    event.start_nanos += 1000;
    CHECK(verdict() == "agree");
    event.start_nanos += 1;
    CHECK_THAT(verdict(), ContainsSubstring("21001 ns instead of 20000"));
  }
  SECTION("by count") {
    actual.events.pop_back();
    CHECK(verdict() == "jdk.ExecutionSample: 1 events instead of 2");
  }
  SECTION("by type") {
    actual.events.push_back({.type = "extra"});
    CHECK(verdict() == "extra: 1 events instead of 0");
    CHECK(verdict({.as_converter = true}) == "agree");
  }
  SECTION("by stack") {
    event = Sample(20'000, "h");
    CHECK_THAT(verdict(), ContainsSubstring("A.g") && ContainsSubstring("A.h"));
  }
  SECTION("by thread") {
    event.thread.reset();
    CHECK_THAT(verdict(), ContainsSubstring("on main (7)"));
    CHECK(verdict({.threads = false}) == "agree");
  }
  SECTION("by hidden frames") {
    event.stack = ReadStack({event.stack[0], {.method = "x", .hidden = true}});
    CHECK_THAT(verdict(), ContainsSubstring("too many with"));
    CHECK(verdict({.hidden_frames = false}) == "agree");
  }
}

}  // namespace
}  // namespace jfrw::test
