// Runs Steps.java, and adds up what it recorded.
#ifndef JFRW_TESTS_SAMPLERS_JVM_ALLOC_STEPS_H_
#define JFRW_TESTS_SAMPLERS_JVM_ALLOC_STEPS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/workloads/java.h"

namespace jfrw::test {

using Strings = std::vector<std::string>;

inline constexpr char kSample[] = "jdk.ObjectAllocationSample";
inline constexpr char kLive[] = "profiler.LiveObject";
inline constexpr char kOld[] = "jdk.OldObjectSample";

// What the steps "keep" and "churn" allocate. At an interval of 2k or less,
// each array is sampled and stands for itself.
inline constexpr int64_t kArrays = 100;
inline constexpr int64_t kArrayBytes = 64 << 10;

inline std::string Programs() {
  return absl::StrCat(Runfile("tests/samplers/jvm/alloc/programs.jar"), ":",
                      Runfile("java/jfrw.jar"));
}

inline Strings Steps(Strings flags, const Strings& steps) {
  flags.insert(flags.end(), {"-Xmx64m", "-cp", Programs(), "Steps"});
  flags.insert(flags.end(), steps.begin(), steps.end());
  return flags;
}

// The events of a type that have `method` in their stack, or all if it is
// empty.
inline std::vector<ReadEvent> In(const Recording& recording,
                                 std::string_view type,
                                 std::string_view method = "") {
  std::vector<ReadEvent> events = recording.OfType(type);
  std::erase_if(events, [&](const ReadEvent& event) {
    return !method.empty() && !HasMethod(event, method);
  });
  return events;
}

inline int64_t Bytes(const std::vector<ReadEvent>& events) {
  int64_t sum = 0;
  for (const ReadEvent& event : events)
    sum += event.Int(event.type == kSample ? "weight" : "allocationSize");
  return sum;
}

// How many of the arrays of `method` are among the events of a type.
inline int64_t Arrays(const Recording& recording, std::string_view type,
                      std::string_view method) {
  int64_t count = 0;
  for (const ReadEvent& event : In(recording, type, method)) {
    count += (type == kOld ? event.Int("objectSize") : Bytes({event})) >=
             kArrayBytes;
  }
  return count;
}

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SAMPLERS_JVM_ALLOC_STEPS_H_
