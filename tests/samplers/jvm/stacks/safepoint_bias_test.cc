// Code that was compiled before an attach has PcDescs only at safepoints.

#include <string>
#include <string_view>

#include "catch2/catch_approx.hpp"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "tests/samplers/jvm/stacks/profiles.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

void RecordAfterWarmUp(int jdk, const std::string& flag,
                       const std::string& path) {
  Process jvm(JavaCommand(
      jdk, ProgramArguments({"-XX:+UnlockDiagnosticVMOptions", flag, "-Xbatch",
                             "-XX:-TieredCompilation", "Warmed"})));
  REQUIRE(jvm.ReadLine() == "ready");
  REQUIRE(Attach(jdk, jvm, "interval=4ms,file=" + path));
  REQUIRE(jvm.Wait().exit_code == 0);
}

// The share in the report's line "Bias: N% of ...", or 0 if it has none.
double ReportedShare(const std::string& path) {
  constexpr std::string_view kLabel = "\nBias:";
  const std::string report =
      RunOrThrow({Runfile("tools/cli/jfrw"), "report", path}).out;
  const size_t line = report.find(kLabel);
  if (line == std::string::npos) return 0;
  return std::stod(report.substr(line + kLabel.size())) / 100;
}

TEST_CASE("the report says what share of the samples is safepoint-biased") {
  const auto [jdk, flag, early, late] =
      GENERATE(table<int, std::string, bool, bool>({
          {11, "-XX:+UseSerialGC", true, false},
          {25, "-XX:+UseSerialGC", true, false},
          {25, "-XX:+DebugNonSafepoints", false, false},
          {25, "-XX:-DebugNonSafepoints", true, true},
      }));
  CAPTURE(jdk, flag);
  const TempDir dir;
  const std::string path = dir.Path("out.jfr");
  RecordAfterWarmUp(jdk, flag, path);
  const Recording recording = ReadWith(Reader::kJdk25, path);
  const Samples all = recording.OfType("jdk.ExecutionSample");
  double biased = 0;
  for (const auto& [method, is_biased] :
       {std::pair{"farEarly", early}, {"farLate", late}}) {
    CAPTURE(method);
    const Samples loop = Through(all, {method});
    REQUIRE(loop.size() > 50);
    // The inlined callee has its samples exactly where there is no bias.
    CHECK((Through(loop, {"Warmed.hot"}).size() < loop.size() / 2) ==
          is_biased);
    if (is_biased) biased += static_cast<double>(loop.size());
  }
  CHECK(ReportedShare(path) ==
        Catch::Approx(biased / static_cast<double>(all.size())).margin(0.15));
}

}  // namespace
}  // namespace jfrw::test
