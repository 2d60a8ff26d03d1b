#ifndef JFRW_SAMPLERS_NATIVE_MODULE_FILE_H_
#define JFRW_SAMPLERS_NATIVE_MODULE_FILE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace jfrw::native {

// Identifies a build of a library: a hash of some bytes in the first page of
// its file, which are its build id if it has one.
struct Fingerprint {
  // Async-signal-safe.
  static uint64_t Hash(const char* bytes, size_t size) noexcept {
    return Extend(size, bytes, size);
  }
  static uint64_t Extend(uint64_t hash, const char* bytes,
                         size_t size) noexcept {
    for (size_t at = 0; at + 8 <= size; at += 8) {
      uint64_t word = 0;
      std::memcpy(&word, bytes + at, 8);
      hash = (hash ^ word ^ hash >> 29) * 0x9E3779B97F4A7C15;
    }
    return hash;
  }

  bool operator==(const Fingerprint&) const = default;

  uint64_t hash = 0;
  uint32_t offset = 0;
  uint32_t size = 0;
};

// Where the loader put a module, which may since have been unloaded.
struct Placement {
  bool operator==(const Placement&) const = default;

  uintptr_t header = 0;  // Its first page; 0 if it was never loaded.
  uintptr_t bias = 0;
  uintptr_t dynamic = 0;
  bool pinned = false;  // It is never unloaded.
};

// Where to find the symbols of a program or library that was loaded.
struct ModuleFile {
  std::string path;        // May now name another file, or none.
  std::string_view image;  // The whole file, if it is only in memory: the vDSO.
  Fingerprint fingerprint;
  Placement loaded;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_MODULE_FILE_H_
