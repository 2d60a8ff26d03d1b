// Runs the Java workloads, with or without the agent. Failures throw.
#ifndef JFRW_TESTS_WORKLOADS_JAVA_H_
#define JFRW_TESTS_WORKLOADS_JAVA_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/files.h"      // IWYU pragma: export
#include "tests/support/process.h"    // IWYU pragma: export
#include "tests/support/recording.h"  // IWYU pragma: export

namespace jfrw::test {

std::string AgentPath();

std::string AsyncProfilerPath();

// The JVM's flag that loads the agent.
std::string AgentFlag(std::string_view options);

// `arguments` are the JVM's flags, the workload's class and its arguments.
// Under ASan, the JVM gets its runtime, and G1 in place of ZGC.
std::vector<std::string> JavaCommand(int jdk,
                                     const std::vector<std::string>& arguments);

// Runs that command, which must exit with 0.
ProcessResult RunJava(int jdk, const std::vector<std::string>& arguments);

// Hands `options` to the agent in a running JVM with jcmd. Returns whether the
// agent accepted them. Unless `quoted`, they are passed as a careless user
// would.
bool Attach(int jdk, const Process& jvm, std::string_view options,
            bool quoted = true);

// The same for any library.
bool AttachLibrary(int jdk, const Process& jvm, const std::string& library,
                   const std::string& options);

// The number in the line "NAME=NUMBER" of a workload's output.
int64_t Reported(std::string_view output, std::string_view name);

// The CPU samples, of either type, of the thread with this name.
std::vector<ReadEvent> SamplesOf(const Recording& recording,
                                 std::string_view thread);

// Whether a frame of the stack is in a method with this name.
bool HasMethod(const ReadEvent& event, std::string_view method);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_WORKLOADS_JAVA_H_
