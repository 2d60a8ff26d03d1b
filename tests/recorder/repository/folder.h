#ifndef JFRW_TESTS_RECORDER_REPOSITORY_FOLDER_H_
#define JFRW_TESTS_RECORDER_REPOSITORY_FOLDER_H_

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

#include "tests/recorder/faults/contents.h"
#include "tests/recorder/faults/stepper.h"

namespace jfrw::test {

// Frequent flushes, and chunks of the default length.
inline RecorderOptions Flushing(Output output, bool compress = false) {
  using namespace std::chrono_literals;
  return WithNumberResolver({.output = std::move(output),
                             .compress = compress,
                             .flush_period = 5ms,
                             .output_timeout = 1min});
}

inline void Await(const std::function<bool()>& condition) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 2min;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("waited in vain");
    std::this_thread::sleep_for(2ms);
  }
}

// Commits a step, and waits for the periodic flush that writes it.
inline void Step(Stepper& stepper, size_t text_size = 0) {
  const uint64_t before = stepper->statistics().events_written;
  stepper.Commit(text_size);
  Await([&] { return stepper->statistics().events_written > before; });
}

// In order, without hidden files and folders.
inline std::vector<std::string> Listing(const std::string& folder) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with("jfrw-"))
      paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

inline uint64_t SizeOf(const std::string& folder) {
  uint64_t total = 0;
  for (const std::string& path : Listing(folder)) {
    std::error_code gone;
    const uint64_t size = std::filesystem::file_size(path, gone);
    total += gone ? 0 : size;
  }
  return total;
}

// Joins a folder's files, plain or not, in a new file in `dir`.
inline std::string Joined(const std::string& folder, const TempDir& dir) {
  std::string all;
  for (const std::string& path : Listing(folder)) all += Contents(path);
  WriteFile(dir.Path("joined.jfr"), all);
  return CopyContents(dir.Path("joined.jfr"), dir);
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_RECORDER_REPOSITORY_FOLDER_H_
