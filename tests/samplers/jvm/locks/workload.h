// Runs the lock workloads, and picks waits out of their recordings.
#ifndef JFRW_TESTS_SAMPLERS_JVM_LOCKS_WORKLOAD_H_
#define JFRW_TESTS_SAMPLERS_JVM_LOCKS_WORKLOAD_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {

using Events = std::vector<ReadEvent>;

inline constexpr char kEnter[] = "jdk.JavaMonitorEnter";
inline constexpr int64_t kMillisecond = 1'000'000;

inline Events WaitsOf(const Recording& recording,
                      std::string_view thread_prefix,
                      std::string_view type = kEnter) {
  Events waits = recording.OfType(type);
  std::erase_if(waits, [&](const ReadEvent& wait) {
    return !wait.thread.value_or(ReadThread{})
                .java_name.starts_with(thread_prefix);
  });
  return waits;
}

inline int64_t Total(const Events& waits) {
  int64_t total = 0;
  for (const ReadEvent& wait : waits) total += wait.duration_nanos;
  return total;
}

class Workload {
 public:
  const std::string& path() const { return path_; }
  Recording Read() const { return ReadWith(Reader::kJdk25, path_); }

  std::string Options(std::string_view options) const {
    return absl::StrCat("start,", options, ",file=", path_);
  }

  static std::vector<std::string> Arguments(std::vector<std::string> rest) {
    const std::string jars = "tests/samplers/jvm/locks/";
    rest.insert(rest.begin(),
                {"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp",
                 absl::StrCat(Runfile(jars + "contention.jar"), ":",
                              Runfile(jars + "modern.jar"))});
    return rest;
  }

  ProcessResult Record(int jdk, std::string_view options,
                       const std::string& main) const {
    return RunJava(jdk, Arguments({AgentFlag(Options(options)), main}));
  }

 private:
  TempDir dir_;
  std::string path_ = dir_.Path("locks.jfr");
};

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SAMPLERS_JVM_LOCKS_WORKLOAD_H_
