#include "tests/workloads/java.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/support/jdks.h"
#include "tests/support/sanitizers.h"

namespace jfrw::test {

std::string AgentPath() { return Runfile("tools/agent/libjfrw_agent.so"); }

std::string AsyncProfilerPath() {
  constexpr char kEntry[] = "linux-x64/libasyncProfiler.so";
  static const TempDir dir;
  static const ProcessResult unpacked =
      RunOrThrow({JdkTool(25, "jar"), "xf", MavenJar("async-profiler"), kEntry},
                 {.cwd = dir.Path()});
  return dir.Path(kEntry);
}

std::string AgentFlag(std::string_view options) {
  return absl::StrCat("-agentpath:", AgentPath(), "=", options);
}

std::vector<std::string> JavaCommand(
    int jdk, const std::vector<std::string>& arguments) {
  std::vector<std::string> command = {JdkTool(jdk, "java"), "-cp",
                                      Runfile("tests/workloads/workloads.jar")};
  if (jdk >= 21) command.emplace_back("-XX:+EnableDynamicAgentLoading");
  command.insert(command.end(), arguments.begin(), arguments.end());
  if (kHasAsan) {
    // ZGC needs the addresses of ASan's shadow memory for its heap.
    std::ranges::replace(command, "-XX:+UseZGC", "-XX:+UseG1GC");
  }
  return WithSanitizerRuntime(std::move(command));
}

ProcessResult RunJava(int jdk, const std::vector<std::string>& arguments) {
  return RunOrThrow(JavaCommand(jdk, arguments));
}

bool Attach(int jdk, const Process& jvm, std::string_view options,
            bool quoted) {
  const char* const quote = quoted ? "\"" : "";
  return AttachLibrary(jdk, jvm, AgentPath(),
                       absl::StrCat(quote, options, quote));
}

bool AttachLibrary(int jdk, const Process& jvm, const std::string& library,
                   const std::string& options) {
  const ProcessResult result =
      Run({JdkTool(jdk, "jcmd"), absl::StrCat(jvm.pid()), "JVMTI.agent_load",
           library, options});
  if (!absl::StrContains(result.out, "return code: ")) {
    throw std::runtime_error(Describe("jcmd", result));
  }
  return absl::StrContains(result.out, "return code: 0");
}

int64_t Reported(std::string_view output, std::string_view name) {
  for (std::string_view line : absl::StrSplit(output, '\n')) {
    int64_t value = 0;
    if (absl::ConsumePrefix(&line, absl::StrCat(name, "=")) &&
        absl::SimpleAtoi(line, &value)) {
      return value;
    }
  }
  throw std::runtime_error(absl::StrCat("no ", name, "= in: ", output));
}

std::vector<ReadEvent> SamplesOf(const Recording& recording,
                                 std::string_view thread) {
  std::vector<ReadEvent> samples;
  for (const ReadEvent& event : recording.events) {
    if ((event.type == "jdk.ExecutionSample" ||
         event.type == "jdk.CPUTimeSample") &&
        event.thread && event.thread->os_name == thread) {
      samples.push_back(event);
    }
  }
  return samples;
}

bool HasMethod(const ReadEvent& event, std::string_view method) {
  return std::ranges::any_of(event.stack, [&](const ReadFrame& frame) {
    return frame.method == method;
  });
}

}  // namespace jfrw::test
