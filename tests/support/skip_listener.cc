// Linked into every Catch2 test. Bazel reports a test that skipped cases as
// passed, so this adds a line "skipped: CASE: WHY" for each to the test's
// warnings, which Bazel keeps as test.warnings beside test.log.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string>

#include "catch2/catch_test_case_info.hpp"
#include "catch2/reporters/catch_reporter_event_listener.hpp"
#include "catch2/reporters/catch_reporter_registrars.hpp"

namespace jfrw::test {
namespace {

class SkipListener : public Catch::EventListenerBase {
 public:
  using EventListenerBase::EventListenerBase;

  void testCasePartialStarting(const Catch::TestCaseInfo& test,
                               uint64_t /*part*/) override {
    name_ = test.name;
  }

  void assertionEnded(const Catch::AssertionStats& stats) override {
    const Catch::AssertionResult& result = stats.assertionResult;
    if (result.getResultType() == Catch::ResultWas::ExplicitSkip)
      Report(std::string(result.getMessage()));
  }

  // Once for each section and generated value. SKIP counts as an assertion.
  void testCasePartialEnded(const Catch::TestCaseStats& stats,
                            uint64_t /*part*/) override {
    if (stats.totals.assertions.total() == 0) Report("it checked nothing");
  }

 private:
  void Report(std::string why) const {
    const char* const path = std::getenv("TEST_WARNINGS_OUTPUT_FILE");
    if (path == nullptr) return;
    std::ranges::replace(why, '\n', ' ');
    std::ofstream(path, std::ios::app)
        << "skipped: " << name_ << ": " << why << '\n';
  }

  std::string name_;
};

CATCH_REGISTER_LISTENER(SkipListener)

}  // namespace
}  // namespace jfrw::test
