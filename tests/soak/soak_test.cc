#include "tests/soak/soak.h"

#include <iostream>

#include "catch2/catch_test_macros.hpp"

TEST_CASE("a short soak keeps its totals and leaks nothing") {
  CHECK(jfrw::soak::Soak(25, "G1", absl::Seconds(10), std::cout));
}
