#include "tests/support/usage.h"

#include <ctime>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"
#include "clocks/posix_clock.h"
#include "tests/support/files.h"

namespace jfrw::test {

double CpuMicros(pid_t pid) {
  clockid_t clock = 0;
  if (clock_getcpuclockid(pid, &clock) != 0)
    throw std::runtime_error(absl::StrCat("process ", pid, " has ended"));
  return static_cast<double>(internal::ReadNanos(clock)) / 1000;
}

double ThreadsCpuMicros(pid_t pid, std::string_view prefix) {
  double total = 0;
  for (const auto& task : std::filesystem::directory_iterator(
           absl::StrCat("/proc/", pid, "/task"))) {
    std::string name;  // Stays empty if the thread has just ended.
    std::getline(std::ifstream(task.path() / "comm"), name);
    double nanos = 0;
    if (name.starts_with(prefix))
      std::ifstream(task.path() / "schedstat") >> nanos;
    total += nanos;
  }
  if (total == 0)
    throw std::runtime_error(absl::StrCat("no thread is called ", prefix, "*"));
  return total / 1000;
}

int SleepCount(pid_t pid, std::string_view name) {
  constexpr std::string_view kKey = "\nvoluntary_ctxt_switches:";
  for (const auto& task : std::filesystem::directory_iterator(
           absl::StrCat("/proc/", pid, "/task"))) {
    std::string found;
    std::getline(std::ifstream(task.path() / "comm"), found);
    if (found != name) continue;
    const std::string text = ReadFile(task.path() / "status");
    return std::stoi(text.substr(text.find(kKey)).substr(kKey.size()));
  }
  throw std::runtime_error(absl::StrCat("no thread is called ", name));
}

double ResidentMegabytes(pid_t pid) {
  constexpr std::string_view kKey = "\nRss:";
  const std::string text =
      ReadFile(absl::StrCat("/proc/", pid, "/smaps_rollup"));
  return std::stod(text.substr(text.find(kKey)).substr(kKey.size())) / 1024;
}

int DescriptorCount(pid_t pid) {
  return static_cast<int>(std::distance(
      std::filesystem::directory_iterator(absl::StrCat("/proc/", pid, "/fd")),
      {}));
}

int TimerCount(pid_t pid) {
  const std::string text = ReadFile(absl::StrCat("/proc/", pid, "/timers"));
  int count = 0;
  for (size_t at = 0; (at = text.find("notify:", at)) != std::string::npos;
       ++at) {
    ++count;
  }
  return count;
}

}  // namespace jfrw::test
