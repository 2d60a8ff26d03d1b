// The options of the agent and the preload library.
// docs/options.md is the reference.
#ifndef JFRW_SESSION_OPTIONS_H_
#define JFRW_SESSION_OPTIONS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "recorder/options.h"
#include "samplers/alloc/allocation_sampler.h"
#include "samplers/cpu/cpu_sampler.h"
#include "samplers/lock/lock_sampler.h"
#include "samplers/wall/wall_sampler.h"

namespace jfrw::session {

inline constexpr size_t kMaxOptionBytes = size_t{64} << 10;

enum class Action : uint8_t { kStart, kStop, kDump, kStatus };

struct Options {
  Action action = Action::kStart;
  // Without an output, a log or a resolver.
  RecorderOptions recorder;
  std::optional<CpuSamplerOptions> cpu;    // Without a walker.
  bool cpu_clock = false;                  // perf events take the CPU samples.
  std::optional<WallSamplerOptions> wall;  // Without a walker.
  std::optional<LockSamplerOptions> locks;
  std::optional<AllocationSamplerOptions> allocations;
  std::optional<uint64_t> native_interval;  // Of `nativemem`, in bytes.
  std::optional<std::chrono::nanoseconds> timeout;
  std::chrono::nanoseconds last{0};  // What a dump should hold; 0 is all.
  bool native_frames = true;
  bool virtual_threads = false;
  bool children = true;  // The descendants of a native program record too.
  bool perf_map = false;
  bool perf_map_only = false;  // No event and no output was asked for.
  // "default", a path or "+event+event". Empty if it is off.
  std::string jfrsync;

  // Paths may have placeholders. Empty if not given.
  std::string file;
  std::string log;
  RepositoryOutput repository;
  std::optional<LogLevel> log_level =
      LogLevel::kWarning;  // nullopt turns logging off.
};

// An error is one line that names the option and the remedy. Its code is
// OutOfRange if the text ends just where a value should have followed.
absl::StatusOr<Options> ParseOptions(std::string_view text);

enum class Takes : uint8_t { kNothing, kValue, kValues, kOptionalValue };

struct OptionSyntax {
  std::string_view name;
  Takes takes;
  // What a shell can offer as its value: "a|b", "FILE", "DIR" or nothing.
  std::string_view values;
};

// Every option but the actions.
std::vector<OptionSyntax> ListOptions();

}  // namespace jfrw::session

#endif  // JFRW_SESSION_OPTIONS_H_
