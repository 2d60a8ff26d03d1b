// What a running process has used, seen from outside. Failures throw.
#ifndef JFRW_TESTS_SUPPORT_USAGE_H_
#define JFRW_TESTS_SUPPORT_USAGE_H_

#include <sys/types.h>

#include <string_view>

namespace jfrw::test {

// Includes threads that have ended.
double CpuMicros(pid_t pid);

// Of the live threads whose names start with `prefix`. There must be one.
double ThreadsCpuMicros(pid_t pid, std::string_view prefix);

// How often the thread called `name` has gone to sleep. There must be one.
int SleepCount(pid_t pid, std::string_view name);

double ResidentMegabytes(pid_t pid);

int DescriptorCount(pid_t pid);
int TimerCount(pid_t pid);  // Of timer_create().

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SUPPORT_USAGE_H_
