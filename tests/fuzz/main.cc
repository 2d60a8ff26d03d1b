// Usage: fuzz TARGET [LIBFUZZER_FLAG...] [CORPUS_FOLDER | INPUT...]

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "tests/fuzz/targets.h"
#include "tests/support/files.h"

namespace {

const jfrw::fuzz::Target* target = nullptr;

}  // namespace

// Most inputs start threads and allocate much. A second stack for each thread,
// and a trace of each allocation, would take most of the time.
// NOLINTNEXTLINE(readability-identifier-naming): ASan's name.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "detect_stack_use_after_return=0:malloc_context_size=2:"
         "quarantine_size_mb=16";
}

// Puts a folder of seeds in place of the target's name.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::string_view name = *argc > 1 ? (*argv)[1] : "";
  for (const jfrw::fuzz::Target* each : jfrw::fuzz::kTargets) {
    if (each->name == name) target = each;
  }
  if (target == nullptr) {
    std::cerr << "name a target first:";
    for (const auto* each : jfrw::fuzz::kTargets)
      std::cerr << ' ' << each->name;
    std::cerr << '\n';
    std::quick_exit(2);
  }
  // Most targets write and sync files.
  setenv("TMPDIR", "/dev/shm", /*replace=*/0);  // NOLINT(concurrency-mt-unsafe)
  static const jfrw::test::TempDir kSeeds;
  static std::string folder = kSeeds.Path();
  int count = 0;
  for (const std::string& seed : target->seeds())
    jfrw::test::WriteFile(kSeeds.Path(std::to_string(++count)), seed);
  // Last, since libFuzzer writes to the first folder.
  std::rotate(*argv + 1, *argv + 2, *argv + *argc);
  (*argv)[*argc - 1] = folder.data();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  target->run({data, size});
  return 0;
}
