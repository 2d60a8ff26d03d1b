// What a recording adds up to, whoever wrote it. Its text is valid UTF-8 but
// comes from the file: escape it for wherever it goes.
#ifndef JFRW_TOOLS_CLI_PROFILE_PROFILE_H_
#define JFRW_TOOLS_CLI_PROFILE_PROFILE_H_

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace jfrw::cli {

inline constexpr char kCutShort[] =
    "the recording was cut short, or is still being written";

struct Weight {
  Weight& operator+=(const Weight& other);  // Saturates.

  uint64_t count = 0;  // Of events, or of the samples that they stand for.
  uint64_t nanos = 0;  // A sample adds its period, if the file gives one.
};

struct Profile {
  // An index of `names`. A name is stored once, however many things have it.
  using Name = uint32_t;

  enum class FrameKind : uint8_t {
    kInterpreted,
    kCompiled,
    kInlined,
    kNativeMethod,
    kNativeCode,
    kKernel,
  };

  // Lines and overloads are merged.
  struct Method {
    Name class_name = 0;  // "java.util.HashMap". Empty for a native symbol.
    Name name = 0;
  };

  struct Frame {
    uint32_t method = 0;  // An index of `methods`.
    FrameKind kind = FrameKind::kInterpreted;
  };

  struct Stack {
    // Indexes of Profile::frames, leaf first. Empty if the event has no stack.
    std::vector<uint32_t> frames;
    bool truncated = false;  // The frames nearest the root are missing.
  };

  struct Thread {
    Name name = 0;
    int64_t os_id = 0;
  };

  // By an index of `stacks`, `threads` or `names`.
  using Weights = std::map<uint32_t, Weight>;

  struct View {
    View& operator+=(const View& other);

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
    bool cut_short = false;  // It was never stopped, or has not been yet.
    uint64_t outputs = 0;    // How often the file was taken from its writer.
    uint64_t events_in_outputs = 0;  // Both are from jfrw.OutputLost.
    uint64_t bytes = 0;              // jdk.DataLoss.
    Weights events;                  // jfrw.EventsLost, by the type's name.
    uint64_t cpu_samples = 0;        // jdk.CPUTimeSamplesLost.
    uint64_t unsampled_threads = 0;  // The largest jfrw.UnsampledThreads.
  };

  // jfrw.SafepointBias.
  struct Bias {
    uint64_t stacks = 0;
    uint64_t biased_stacks = 0;
  };

  // "java.util.HashMap.get", or a bare native symbol.
  std::string FullName(const Method& method) const;
  const Method& MethodOf(uint32_t frame) const {
    return methods[frames[frame].method];
  }

  std::deque<std::string> names;  // The first is empty.
  std::vector<Method> methods;
  std::vector<Frame> frames;
  std::vector<Stack> stacks;
  std::vector<Thread> threads;

  View cpu;      // Samples of CPU time, from one sampler at a time.
  View wall;     // Samples of threads that may be running or waiting.
  View lock;     // jdk.JavaMonitorEnter, and jdk.ThreadPark on a lock.
  View off_cpu;  // jfrw.OffCpu.
  // Samples that belong in none of those, by their event's name.
  std::map<std::string, View> other_samples;

  std::map<Name, Lock> locks;                    // By class.
  Weights off_cpu_reasons;                       // By name.
  std::map<std::string, uint64_t> event_counts;  // Of every type that occurs.
  // The same for samples and events with a stack that are in no view.
  std::map<std::string, uint64_t> left_out;
  std::set<Name> clocks;  // jfrw.Clock. Empty for other writers.
  Losses losses;
  Bias bias;
  int64_t start_nanos = 0;  // Since 1970.
  int64_t end_nanos = 0;
};

// Reads a plain or compressed recording, holding one chunk at a time. The
// errors are those of ForEachChunk().
absl::StatusOr<Profile> ReadProfile(const std::string& path);

// Whether the recording in a file or a repository's folder was never stopped.
absl::StatusOr<bool> WasCutShort(const std::string& path);

// What the recording says that it lacks, as a phrase. Empty if nothing.
std::string ListLosses(const Profile& profile);

// "jdk.CPULoad (12), jfrw.Clock (1)" or "no events".
std::string ListEvents(const std::map<std::string, uint64_t>& counts);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_PROFILE_PROFILE_H_
