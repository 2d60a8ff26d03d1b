// Usage: app OUT.jfr. Records the Abseil release that it was built with.

#include <cstdint>
#include <iostream>

#include "absl/status/status.h"
#include "recorder/recorder.h"

namespace {

absl::Status Record(const char* path) {
  jfrw::RecorderOptions options;
  options.output = jfrw::FileOutput{path};
  auto recorder = jfrw::Recorder::Start(options);
  if (!recorder.ok()) return recorder.status();
  auto build =
      (*recorder)->Declare<int64_t>({.name = "vendor.Build"}, {"abseil"});
  if (!build.ok()) return build.status();
  build->Commit(ABSL_LTS_RELEASE_VERSION);
  return (*recorder)->Stop();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const absl::Status status = Record(argv[1]);
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
