// What a recording adds up to, whoever wrote it. Its text is valid UTF-8 but
// comes from the file: escape it for wherever it goes.
#ifndef JFRW_TOOLS_CLI_PROFILE_PROFILE_H_
#define JFRW_TOOLS_CLI_PROFILE_PROFILE_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace jfrw::cli {

struct Weight {
  Weight& operator+=(const Weight& other);  // Saturates.

  uint64_t count = 0;  // Of events.
  uint64_t nanos = 0;  // A sample adds its period, if the file gives one.
};

struct Profile {
  enum class FrameKind : uint8_t {
    kInterpreted,
    kCompiled,
    kInlined,
    kNativeMethod,
    kNativeCode,
    kKernel,
  };

  // One for each distinct name and kind. Lines and overloads are merged.
  struct Frame {
    std::string name;  // "java.util.HashMap.get", or a bare native symbol.
    FrameKind kind = FrameKind::kInterpreted;
  };

  struct Stack {
    // Indexes of Profile::frames, leaf first. Empty if the event has no stack.
    std::vector<uint32_t> frames;
    bool truncated = false;  // The frames nearest the root are missing.
  };

  struct Thread {
    std::string name;
    int64_t os_id = 0;
  };

  // By an index of `stacks` or of `threads`.
  using Weights = std::map<uint32_t, Weight>;

  struct View {
    Weight total;
    Weights by_stack;
    Weights by_thread;
  };

  // The waits for all locks of one class.
  struct Lock {
    Weight total;
    Weights by_stack;  // The waiter's.
    Weights by_owner;  // Leaves out waits whose owner is not known.
  };

  struct Losses {
    uint64_t bytes = 0;                      // jdk.DataLoss.
    std::map<std::string, uint64_t> events;  // jfrw.EventsLost, by type.
    uint64_t cpu_samples = 0;                // jdk.CPUTimeSamplesLost.
    uint64_t unsampled_threads = 0;  // The largest jfrw.UnsampledThreads.
  };

  std::vector<Frame> frames;
  std::vector<Stack> stacks;
  std::vector<Thread> threads;

  View cpu;      // jdk.ExecutionSample, NativeMethodSample and CPUTimeSample.
  View lock;     // jdk.JavaMonitorEnter, and jdk.ThreadPark on a lock.
  View off_cpu;  // jfrw.OffCpu.

  std::map<std::string, Lock> locks;  // By class.
  std::map<std::string, Weight> off_cpu_reasons;
  std::map<std::string, uint64_t> event_counts;  // Of every type that occurs.
  std::set<std::string> clocks;  // jfrw.Clock. Empty for other writers.
  Losses losses;
  int64_t start_nanos = 0;  // Since 1970.
  int64_t end_nanos = 0;
};

// Reads a plain or zstd recording, holding one chunk at a time. A damaged file
// gives DataLoss, with the offset.
absl::StatusOr<Profile> ReadProfile(const std::string& path);

// For when nothing matches: "jdk.CPULoad (12), jfrw.Clock (1)" or "no events".
std::string ListEvents(const Profile& profile);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PROFILE_PROFILE_H_
