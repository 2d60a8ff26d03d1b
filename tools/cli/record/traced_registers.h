// TracedRegisters: those of a thread that ptrace has stopped, as NT_PRSTATUS
// gives them, and how to make that thread do a system call.
#ifndef JFRW_TOOLS_CLI_RECORD_TRACED_REGISTERS_H_
#define JFRW_TOOLS_CLI_RECORD_TRACED_REGISTERS_H_

#if defined(__x86_64__)
#include "tools/cli/record/traced_registers_x86_64.h"  // IWYU pragma: export
#elif defined(__aarch64__)
#include "tools/cli/record/traced_registers_aarch64.h"  // IWYU pragma: export
#else
#error "jfrw runs on x86-64 and aarch64"
#endif

#endif  // JFRW_TOOLS_CLI_RECORD_TRACED_REGISTERS_H_
