#include "tests/support/agreement.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"

namespace jfrw::test {
namespace {

constexpr int64_t kToleranceNanos = 1000;

// Start times by type, and then by a description of the thread and stack.
using Groups = std::map<std::string, std::vector<int64_t>>;
using Digest = std::map<std::string, Groups>;

std::string DescribeOrigin(const ReadEvent& event, Comparison comparison) {
  std::string text;
  if (comparison.threads && event.thread) {
    const ReadThread& thread = *event.thread;
    absl::StrAppend(&text, "\n  on ", thread.os_name, " (", thread.os_id,
                    "), Java thread ", thread.java_name, " (", thread.java_id,
                    ")");
  }
  for (const ReadFrame& frame : event.stack) {
    if (frame.hidden && !comparison.hidden_frames) continue;
    const int line =
        comparison.as_converter ? static_cast<int16_t>(frame.line) : frame.line;
    absl::StrAppend(&text, "\n  at ", frame.class_name, ".", frame.method,
                    comparison.as_grafana ? "" : frame.descriptor, " line ",
                    line);
  }
  return text.empty() ? " no thread or stack" : text;
}

bool GrafanaReads(const std::string& type) {
  return type == "jdk.ExecutionSample" || type == "jdk.JavaMonitorEnter" ||
         type == "jdk.ThreadPark";
}

// The JDK reports an Error as two exceptions too, which JMC leaves out. It can
// throw one at any time, as when it links a method handle.
bool RepeatsAnError(const ReadEvent& event) {
  return event.type == "jdk.JavaExceptionThrow" &&
         std::ranges::any_of(event.stack, [](const ReadFrame& frame) {
           return frame.class_name == "java.lang.Error" &&
                  frame.method == "<init>";
         });
}

Digest Summarize(const Recording& recording, Comparison comparison) {
  Digest digest;
  // Spares describing a shared stack once for each of its events.
  using Key = std::tuple<std::string, const void*, std::string, std::string,
                         int64_t, int64_t>;
  std::map<Key, std::vector<int64_t>*> groups;
  for (const ReadEvent& event : recording.events) {
    const std::string type =
        comparison.as_converter ? ConverterType(event.type) : event.type;
    if (type.empty() || RepeatsAnError(event) ||
        (comparison.as_grafana && !GrafanaReads(type)))
      continue;
    const ReadThread thread = event.thread.value_or(ReadThread{.os_id = -1});
    std::vector<int64_t>*& times =
        groups[{type, &event.stack.frames(), thread.os_name, thread.java_name,
                thread.os_id, thread.java_id}];
    if (times == nullptr) {
      times = &digest[type][DescribeOrigin(event, comparison)];
    }
    times->push_back(event.start_nanos);
  }
  return digest;
}

size_t CountEvents(const Groups& groups) {
  size_t count = 0;
  for (const auto& [origin, times] : groups) count += times.size();
  return count;
}

// The origin of some events that `groups` has more of than `other`, which must
// hold the same number in all.
std::string SurplusOrigin(const Groups& groups, Groups& other) {
  for (const auto& [origin, times] : groups) {
    if (times.size() > other[origin].size()) return origin;
  }
  return "";
}

std::optional<std::string> CompareGroups(Groups& expected, Groups& actual) {
  if (CountEvents(actual) != CountEvents(expected)) {
    return absl::StrCat(CountEvents(actual), " events instead of ",
                        CountEvents(expected));
  }
  const std::string missing = SurplusOrigin(expected, actual);
  if (!missing.empty()) {
    return absl::StrCat("too few events with", missing, "\nand too many with",
                        SurplusOrigin(actual, expected));
  }
  for (auto& [origin, want] : expected) {
    std::vector<int64_t>& got = actual[origin];
    std::ranges::sort(want);
    std::ranges::sort(got);
    for (size_t i = 0; i < want.size(); ++i) {
      if (std::abs(got[i] - want[i]) > kToleranceNanos) {
        return absl::StrCat("start time ", got[i], " ns instead of ", want[i],
                            " for the event with", origin);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> FindDisagreement(const Recording& expected,
                                            const Recording& actual,
                                            Comparison comparison) {
  Digest want = Summarize(expected, comparison);
  Digest got = Summarize(actual, comparison);
  for (const auto& [type, groups] : got) want.try_emplace(type);
  for (auto& [type, groups] : want) {
    if (const auto difference = CompareGroups(groups, got[type])) {
      return absl::StrCat(type, ": ", *difference);
    }
  }
  return std::nullopt;
}

std::string ConverterType(const std::string& type) {
  if (type == "sample" || type == "jdk.ExecutionSample" ||
      type == "jdk.NativeMethodSample" || type == "jdk.CPUTimeSample" ||
      type == "profiler.WallClockSample") {
    return "sample";
  }
  if (type == "lock" || type == "jdk.JavaMonitorEnter" ||
      type == "jdk.ThreadPark") {
    return "lock";
  }
  return "";
}

}  // namespace jfrw::test
