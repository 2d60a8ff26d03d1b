// What nativemem adds to malloc and free, beside async-profiler's.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/bench/bench.h"
#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/workloads/java.h"

namespace jfrw::bench {

void NativeMemory(int rounds) {
  constexpr int kPairs = 5'000'000;
  const test::TempDir dir;
  const std::string file = dir.Path("a.jfr");
  const std::string interposers =
      "LD_PRELOAD=" + test::Runfile("tools/preload/malloc/libjfrw_malloc.so");
  const std::string peer = "LD_PRELOAD=" + test::AsyncProfilerPath();
  const std::string peer_options = "ASPROF_COMMAND=start,nativemem=512k,jfr,";
  struct Mode {
    std::string name;
    std::vector<std::string> env;
    Series nanos;
    Series added;
    uintmax_t file_bytes = 0;
  };
  std::vector<Mode> modes = {
      {"No profiler", {}},
      {"jfrw",
       {interposers + " " + test::Runfile("tools/preload/libjfrw_preload.so"),
        "JFRW_OPTIONS=nativemem=512k,file=" + file}},
      {"jfrw's library, not recording", {interposers}},
      {"async-profiler 4.6", {peer, peer_options + "file=" + file}},
      {"async-profiler 4.6, `nofree`, which finds no leaks",
       {peer, peer_options + "nofree,file=" + file}},
  };
  for (int round = 0; round < rounds; ++round) {
    double bare = 0;
    for (Mode& mode : modes) {
      const test::ProcessResult run = test::RunOrThrow(
          {test::Runfile("tests/bench/malloc_loop"), absl::StrCat(kPairs)},
          {.env = mode.env});
      const double nanos =
          static_cast<double>(test::Reported(run.out, "nanos")) / kPairs;
      if (mode.env.empty()) bare = nanos;
      mode.nanos.Add(nanos);
      mode.added.Add(nanos - bare);
      // Throws if a profiler has written nothing.
      if (mode.env.size() > 1)
        mode.file_bytes = std::filesystem::file_size(file);
      std::filesystem::remove(file);
    }
  }
  Heading(absl::StrCat(kPairs, " pairs of malloc and free, sampled at 512k"),
          {"Profiler", "CPU for a pair, ns", "Added, ns", "File, MB"});
  for (const Mode& mode : modes) {
    Row({mode.name, mode.nanos.Show(1), mode.added.Show(1),
         absl::StrFormat("%.2f", static_cast<double>(mode.file_bytes) / 1e6)});
  }
}

}  // namespace jfrw::bench
