#include "tests/bench/workloads.h"

#include "absl/strings/str_cat.h"
#include "tests/workloads/java.h"

namespace jfrw::bench {
namespace {

Arguments Join(const Arguments& flags, const Arguments& workload) {
  Arguments all = {
      "-cp", absl::StrCat(test::Runfile("tests/workloads/workloads.jar"), ":",
                          test::Runfile("tests/bench/peers.jar"))};
  all.insert(all.end(), flags.begin(), flags.end());
  all.insert(all.end(), workload.begin(), workload.end());
  return all;
}

}  // namespace

Arguments Javac(const test::TempDir& dir) {
  return {"Javac", dir.Path(), "com/sun/org/apache/xpath"};
}

Arguments Loop(const LoopShape& shape) {
  return {"Loop", absl::StrCat(shape.threads), absl::StrCat(shape.depth),
          absl::StrCat(shape.stacks), absl::StrCat(shape.cpu_millis)};
}

std::string ServiceClassPath() {
  return absl::StrCat(test::Runfile("tests/bench/service.jar"), ":",
                      test::Runfile("java/jfrw.jar"), ":",
                      test::Runfile("../java_hosts/tomcat-annotations-api.jar"),
                      ":",
                      test::Runfile("../java_hosts/tomcat-embed-core.jar"));
}

Arguments Command(int jdk, const Arguments& flags, const Arguments& workload) {
  return test::JavaCommand(jdk, Join(flags, workload));
}

test::ProcessResult RunToEnd(int jdk, const Arguments& flags,
                             const Arguments& workload) {
  return test::RunJava(jdk, Join(flags, workload));
}

}  // namespace jfrw::bench
