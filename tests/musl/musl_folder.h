#ifndef JFRW_TESTS_MUSL_MUSL_FOLDER_H_
#define JFRW_TESTS_MUSL_MUSL_FOLDER_H_

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/readers.h"

namespace jfrw::test {

// A working folder with musl's loader, which is that of $JFRW_MUSL_LOADER if it
// is set, and with the files of a for_musl target.
class MuslFolder : public TempDir {
 public:
  explicit MuslFolder(const std::string& target) {
    namespace fs = std::filesystem;
    const std::string name = "ld-musl-x86_64.so.1";
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
    const char* const given = std::getenv("JFRW_MUSL_LOADER");
    fs::copy_file(
        given != nullptr
            ? given
            : ReadFile(Runfile("../musl_x86_64/prefix")) + "/lib/" + name,
        Path(name));
    for (const auto& file :
         fs::directory_iterator(Runfile("tests/musl/" + target)))
      fs::create_symlink(file, Path(file.path().filename().string()));
  }

  ProcessResult Run(std::vector<std::string> command,
                    std::vector<std::string> environment = {}) const {
    command[0] = Path(command[0]);
    return test::Run(command, {.env = std::move(environment), .cwd = Path()});
  }
};

// What workload.c has measured, by function.
inline std::map<std::string, int64_t> Measured(const ProcessResult& result) {
  INFO(Describe("the workload", result));
  REQUIRE(result.exit_code == 0);
  std::map<std::string, int64_t> measured;
  std::istringstream lines(result.out);
  for (std::string name; lines >> name;) lines >> measured[name];
  return measured;
}

inline bool Has(const ReadEvent& event, const std::string& function) {
  return std::ranges::any_of(event.stack, [&](const ReadFrame& frame) {
    return frame.method == function;
  });
}

inline std::vector<ReadEvent> EventsIn(const Recording& recording,
                                       const std::string& type,
                                       const std::string& function) {
  std::vector<ReadEvent> events = recording.OfType(type);
  std::erase_if(events, [&](const auto& each) { return !Has(each, function); });
  return events;
}

// Whether the stack ends in musl's first function of a thread.
inline bool IsWhole(const ReadEvent& event) {
  return !event.truncated && !event.stack.empty() &&
         !Has(event, "[caller not found]") && !Has(event, "[unknown code]") &&
         (event.stack.back().class_name + event.stack.back().method)
                 .find("ld-musl") != std::string::npos;
}

// For a recording of `workload cpu` at 1 ms. A sample counts only if its stack
// has reached the function. Each end of a piece can be wrong by a kernel tick,
// of at most 10 ms in 250.
inline void CheckCpu(const Recording& recording,
                     const std::map<std::string, int64_t>& measured) {
  CHECK(measured.size() == 6);
  for (const auto& [function, nanos] : measured) {
    const auto samples = EventsIn(recording, "jdk.ExecutionSample", function);
    const int64_t whole = std::ranges::count_if(samples, IsWhole);
    CAPTURE(function, nanos, samples.size(), whole);
    CHECK(std::abs(whole * 1'000'000 - nanos) < nanos / 5);
  }
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_MUSL_MUSL_FOLDER_H_
