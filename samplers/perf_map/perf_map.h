// Tells Linux perf the names of generated code. docs/perf-map.md is the guide.
#ifndef JFRW_SAMPLERS_PERF_MAP_PERF_MAP_H_
#define JFRW_SAMPLERS_PERF_MAP_PERF_MAP_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace jfrw {

// This process's /tmp/perf-<pid>.map. Thread-safe, but not signal-safe. The
// file outlives the object and the process, since perf reads it afterwards.
class PerfMap {
 public:
  // Refuses a link, anything but a regular file, and another user's file.
  // Empties a file that is older than this process, and appends to any other.
  static absl::StatusOr<std::unique_ptr<PerfMap>> Open();

  PerfMap(const PerfMap&) = delete;
  PerfMap& operator=(const PerfMap&) = delete;
  ~PerfMap();

  // Appends one whole line or nothing, and returns whether it did. The first
  // write that fails is an error; later ones are just false, as are calls with
  // no bytes of code and calls in a forked child. Control characters in `name`
  // become '?'.
  absl::StatusOr<bool> Add(const void* code, size_t size,
                           std::string_view name) noexcept;

  const std::string& path() const;

 private:
  struct State;
  explicit PerfMap(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace jfrw

#endif  // JFRW_SAMPLERS_PERF_MAP_PERF_MAP_H_
