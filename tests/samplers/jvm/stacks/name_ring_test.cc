#include "samplers/jvm/hotspot/name_ring.h"

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "catch2/catch_test_macros.hpp"

namespace jfrw::test {
namespace {

TEST_CASE("an entry is read whole or not at all while others overwrite it") {
  jvm::NameRing ring(internal::Mapping::Anonymous(4096).value());
  std::string storage;
  std::vector<std::string_view> parts;
  const std::string name(77, 'a');
  const jvm::NameRing::Id first = ring.Add({"class", name});
  REQUIRE(ring.Read(first, storage, parts));
  CHECK(parts == std::vector<std::string_view>{"class", name});
  CHECK(ring.ReadFirst(first, storage) == "class");

  std::atomic<jvm::NameRing::Id> latest{first};
  std::atomic<bool> done{false};
  const std::jthread handler([&] {
    for (int i = 0; i < 300'000; ++i) {
      const std::string text(40 + i % 100, static_cast<char>('a' + i % 26));
      latest.store(ring.Add({text, text}));
    }
    done.store(true);
  });
  size_t torn = 0;
  while (!done.load()) {
    const jvm::NameRing::Id id = latest.load();
    for (int again = 0; again < 20 && id != first; ++again) {
      if (ring.Read(id, storage, parts) &&
          storage.find_first_not_of(storage[0]) != std::string::npos) {
        ++torn;
      }
    }
  }
  CHECK(torn == 0);
  CHECK_FALSE(ring.Read(first, storage, parts));
}

}  // namespace
}  // namespace jfrw::test
