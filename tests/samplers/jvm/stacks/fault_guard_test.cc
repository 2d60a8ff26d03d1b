#include "samplers/jvm/hotspot/fault_guard.h"

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "catch2/catch_test_macros.hpp"
#include "samplers/jvm/hotspot/vm_memory.h"

namespace jfrw::jvm {
namespace {

TEST_CASE("a bad read ends the innermost guarded call, and only that") {
  REQUIRE(InstallFaultGuard().ok());
  const volatile uintptr_t unmapped = 64;
  volatile uintptr_t sink = 0;
  for (int round = 0; round < 3; ++round) {
    bool inner = true;
    bool in_libc = true;
    CHECK(Guarded(nullptr, [&] {
      inner = Guarded(nullptr, [&] { sink = Load(unmapped); });
      in_libc = Guarded(nullptr, [&] {
        sink = std::strlen(reinterpret_cast<const char*>(unmapped));
      });
    }));
    CHECK(!inner);
    CHECK(!in_libc);
  }
}

}  // namespace
}  // namespace jfrw::jvm
