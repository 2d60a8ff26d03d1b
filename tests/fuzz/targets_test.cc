#include "tests/fuzz/targets.h"

#include <algorithm>

#include "catch2/catch_test_macros.hpp"
#include "tests/support/files.h"
#include "tests/support/readers.h"

namespace jfrw::fuzz {
namespace {

TEST_CASE("the product accepts the seeds of every fuzz target") {
  for (const Target* target : kTargets) {
    int number = 0;
    for (const std::string& seed : target->seeds()) {
      INFO(target->name << ", seed " << ++number);
      CHECK(target->run(seed));
    }
  }
}

TEST_CASE("the JDK and JMC read what random calls of the C ABI wrote") {
  const test::TempDir dir;
  std::vector<std::string> paths;
  std::vector<int64_t> written;
  for (const std::string& seed : kCAbi.seeds()) {
    paths.push_back(dir.Path(std::to_string(paths.size()) + ".jfr"));
    written.push_back(CallCAbi(seed, paths.back()));
  }
  CHECK(std::ranges::max(written) > 100);
  const auto is_callers = [](const test::ReadEvent& event) {
    return !event.type.starts_with("jfrw.") &&
           !event.type.starts_with("jdk.Active") &&
           event.type != "jdk.DataLoss";
  };
  for (const test::Reader reader : {test::Reader::kJdk25, test::Reader::kJmc}) {
    std::vector<int64_t> read;
    for (const test::Recording& recording : test::ReadAllWith(reader, paths))
      read.push_back(std::ranges::count_if(recording.events, is_callers));
    CHECK(read == written);
  }
}

TEST_CASE("the JDK reads random declarations and values of every kind") {
  const test::TempDir dir;
  std::vector<std::string> paths;
  std::vector<uint64_t> written;
  for (const std::string& seed : kTypes.seeds()) {
    paths.push_back(dir.Path(std::to_string(paths.size()) + ".jfr"));
    written.push_back(WriteTypes(seed, paths.back()));
  }
  CHECK(std::ranges::max(written) > 20);
  const auto is_own = [](const test::ReadEvent& event) {
    return event.type.starts_with("jfrw.") ||
           event.type.starts_with("jdk.Active");
  };
  std::vector<uint64_t> read;
  for (const test::Recording& recording :
       test::ReadAllWith(test::Reader::kJdk25, paths))
    read.push_back(recording.events.size() -
                   std::ranges::count_if(recording.events, is_own));
  CHECK(read == written);
}

}  // namespace
}  // namespace jfrw::fuzz
