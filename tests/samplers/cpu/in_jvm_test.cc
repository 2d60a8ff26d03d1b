// What the CPU sampler says of a JVM's threads and load.

#include <sched.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

ProcessResult RunProgram(int jdk, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {JdkTool(jdk, "java"), "-cp",
                    Runfile("tests/samplers/cpu/programs.jar")});
  return RunOrThrow(arguments);
}

TEST_CASE("a sample has the whole name that its Java thread had then") {
  struct Setting {
    int jdk;
    std::vector<std::string> flags;
    bool is_virtual = false;
  };
  const Setting settings[] = {
      {8, {"-XX:+UseParallelGC"}},
      {11,
       {"-XX:+UseSerialGC", "-XX:-UseCompressedOops", "-XX:-CompactStrings"}},
      {17, {"-XX:+UseZGC"}},
      {17, {"-XX:+UseShenandoahGC", "-XX:-UseCompressedClassPointers"}},
      {21, {"-XX:+UseG1GC", "-Xcheck:jni"}},
      {21, {"-XX:+UseZGC"}},
      {25, {"-XX:+UseZGC"}},
      {25, {"-XX:+UseG1GC", "-XX:+UseCompactObjectHeaders"}},
      {25, {"-XX:+UseSerialGC"}, true}};
  const std::map<std::string, std::string> name_in = {
      {"big", "GET /a/rather/long/path/größe"},
      {"small", "GET /a/rather/long/path/小"},
      {"other", "named by another"}};
  const TempDir dir;
  std::vector<std::string> files;
  for (const Setting& setting : settings) {
    files.push_back(dir.Path(std::to_string(files.size()) + ".jfr"));
    std::vector<std::string> arguments = setting.flags;
    arguments.insert(arguments.end(),
                     {"-Xmx64m",
                      AgentFlag("interval=4ms,file=" + files.back() +
                                (setting.is_virtual ? ",vthreads" : "")),
                      "Requests"});
    if (setting.is_virtual) arguments.emplace_back("virtual");
    const std::string errors = RunProgram(setting.jdk, arguments).err;
    CAPTURE(setting.jdk, setting.flags, errors);
    CHECK(errors.find("thread names") == std::string::npos);
  }
  const std::vector<Recording> recordings = ReadAllWith(Reader::kJdk25, files);
  int in_jit = 0;
  for (size_t i = 0; i < recordings.size(); ++i) {
    CAPTURE(settings[i].jdk, settings[i].flags);
    // ZGC's pointers can be stale just after a rename, and then the old name
    // stands.
    const bool is_exact = settings[i].flags[0] != "-XX:+UseZGC";
    const int64_t live =
        recordings[i].OfType("jdk.ThreadStart").at(0).start_nanos;
    int right = 0;
    int wrong = 0;
    for (const ReadEvent& sample :
         recordings[i].OfType("jdk.ExecutionSample")) {
      const ReadThread thread = sample.thread.value_or(ReadThread{});
      for (const auto& [method, name] : name_in) {
        if (HasMethod(sample, method))
          ++(thread.java_name == name ? right : wrong);
      }
      if (!is_exact) continue;
      in_jit += thread.os_name.find(" CompilerThread") == 2 ? 1 : 0;
      // Before the JVM is live, a compiler has only the kernel's name.
      if (thread.os_name.ends_with("CompilerThre") && sample.start_nanos > live)
        ++wrong;
    }
    CHECK(right >= 5);
    // The first sample under a name may meet a collection pause.
    CHECK(wrong <= (is_exact ? 2 : right / 2));
  }
  CHECK(in_jit > 0);
}

TEST_CASE("jdk.CPULoad on one allowed processor agrees with the JDK's") {
  cpu_set_t before;
  REQUIRE(sched_getaffinity(0, sizeof before, &before) == 0);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  const TempDir dir;
  const std::vector<std::string> files = {dir.Path("ours.jfr"),
                                          dir.Path("jdk.jfr")};
  RunProgram(25, {AgentFlag("file=" + files[0]),
                  "-XX:StartFlightRecording:settings=none,+jdk.CPULoad#enabled="
                  "true,+jdk.CPULoad#period=1s,filename=" +
                      files[1],
                  "Busy", "6"});
  sched_setaffinity(0, sizeof before, &before);

  const std::vector<Recording> recordings = ReadAllWith(Reader::kJdk25, files);
  const std::vector<ReadEvent> theirs = recordings[1].OfType("jdk.CPULoad");
  REQUIRE(theirs.size() >= 3);
  // Over the same seconds.
  const auto mean = [&](const Recording& recording) {
    double sum = 0;
    int count = 0;
    for (const ReadEvent& load : recording.OfType("jdk.CPULoad")) {
      if (load.start_nanos <= theirs.front().start_nanos ||
          load.start_nanos > theirs.back().start_nanos) {
        continue;
      }
      sum += load.Double("jvmUser") + load.Double("jvmSystem");
      ++count;
    }
    return sum / count;
  };
  CHECK_THAT(mean(recordings[0]),
             Catch::Matchers::WithinRel(mean(recordings[1]), 0.3));
}

}  // namespace
}  // namespace jfrw::test
