#ifndef JFRW_TESTS_RECORDER_FAULTS_CONTENTS_H_
#define JFRW_TESTS_RECORDER_FAULTS_CONTENTS_H_

#include <zstd.h>

#include <atomic>
#include <filesystem>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tests/support/files.h"

namespace jfrw::test {

// The contents of the whole frames at the start of `bytes`.
inline std::string Decompress(std::string_view bytes) {
  std::string all;
  std::string chunk(4 << 20, '\0');
  while (!bytes.empty()) {
    const size_t frame =
        ZSTD_findFrameCompressedSize(bytes.data(), bytes.size());
    if (ZSTD_isError(frame) != 0) break;
    const size_t size =
        ZSTD_decompress(chunk.data(), chunk.size(), bytes.data(), frame);
    if (ZSTD_isError(size) != 0)
      throw std::runtime_error(ZSTD_getErrorName(size));
    all.append(chunk, 0, size);
    bytes.remove_prefix(frame);
  }
  return all;
}

// What an output holds, as one plain recording. A repository's path ends in a
// slash.
inline std::string Contents(const std::string& path) {
  if (path.ends_with(".zst")) return Decompress(ReadFile(path));
  if (!path.ends_with('/')) return ReadFile(path);
  std::set<std::string> chunks;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    if (entry.path().extension() == ".jfr") chunks.insert(entry.path());
  }
  std::string all;
  for (const std::string& chunk : chunks) all += ReadFile(chunk);
  return all;
}

// Copies that to a new file in `dir`, and returns its path.
inline std::string CopyContents(const std::string& path, const TempDir& dir) {
  static std::atomic<int> copies = 0;
  std::string copy = dir.Path("copy" + std::to_string(++copies) + ".jfr");
  WriteFile(copy, Contents(path));
  return copy;
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_RECORDER_FAULTS_CONTENTS_H_
