// Finds the processor and the C library of a program or a process.
#ifndef JFRW_TOOLS_CLI_RECORD_PLATFORM_H_
#define JFRW_TOOLS_CLI_RECORD_PLATFORM_H_

#include <cstdint>
#include <optional>
#include <string>

#include "tools/cli/record/target.h"

namespace jfrw::cli {

enum class Libc : uint8_t { kGlibc, kMusl };

// What a library must be built for, if a program is to load it.
struct Platform {
  std::string processor;     // Such as "x86-64". Empty if unknown.
  std::optional<Libc> libc;  // Unknown for a static program.
};

// That of this command.
std::string OwnProcessor();

// By the program's ELF header and interpreter. A script has the platform of the
// program that runs it. What cannot be read stays unknown.
Platform PlatformOfProgram(const std::string& path);

// By the files that the JVM has mapped.
Platform PlatformOfJvm(const Target& target);

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_RECORD_PLATFORM_H_
