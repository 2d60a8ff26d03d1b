#include "samplers/wall/task_files.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/descriptor_thread.h"
#include "clocks/posix_clock.h"

namespace jfrw::internal {
namespace {

template <typename T>
std::optional<T> NumberAtStart(std::string_view text, int base) {
  if (base == 16 && text.starts_with("0x")) text.remove_prefix(2);
  T number{};
  if (std::from_chars(text.begin(), text.end(), number, base).ec != std::errc())
    return std::nullopt;
  return number;
}

std::optional<uintptr_t> TakeLastAddress(std::string_view& text) {
  const size_t space = text.rfind(' ');
  if (space == std::string_view::npos) return std::nullopt;
  const auto address = NumberAtStart<uintptr_t>(text.substr(space + 1), 16);
  text = text.substr(0, space);
  return address;
}

std::string_view ReadStart(const Descriptor& file, std::span<char> buffer) {
  const ssize_t size =
      file.valid() ? pread(file.get(), buffer.data(), buffer.size(), 0) : 0;
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

}  // namespace

TaskFiles::TaskFiles()
    : folder_(Descriptor(open("/proc/self/task", O_RDONLY | O_CLOEXEC))) {}

Descriptor TaskFiles::Open(pid_t thread, const char* file) const {
  return Descriptor(openat(folder_.get(),
                           absl::StrCat(thread, "/", file).c_str(),
                           O_RDONLY | O_CLOEXEC));
}

std::string_view TaskFiles::Read(pid_t thread, const char* file,
                                 std::span<char> buffer) const {
  return ReadStart(Open(thread, file), buffer);
}

std::string_view TaskFiles::ReadSyscall(pid_t thread,
                                        std::span<char> buffer) const {
  if (!DescriptorThread::HasOwnTable()) return Read(thread, "syscall", buffer);
  KeptFile& kept = syscall_files_[thread % syscall_files_.size()];
  if (kept.thread == thread) {
    // This fails if the file is of an earlier thread with that id.
    if (const auto text = ReadStart(kept.file, buffer); !text.empty())
      return text;
  }
  // Under any limit, the low numbers stay free for this thread's other files.
  constexpr int kFirstKept = 16;
  const Descriptor file = Open(thread, "syscall");
  kept = {thread, Descriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, kFirstKept))};
  return ReadStart(file, buffer);
}

// The file is "running", or the call's number and arguments, then sp and pc. A
// thread that is blocked outside a call, as in a page fault, has the number -1.
TaskFiles::Activity TaskFiles::ActivityOf(pid_t thread) const {
  std::array<char, 256> buffer;
  std::string_view text = ReadSyscall(thread, buffer);
  if (text.starts_with("running")) return {Activity::State::kRunnable};
  const std::optional<uintptr_t> pc = TakeLastAddress(text);
  const std::optional<uintptr_t> sp = TakeLastAddress(text);
  // A main thread that has exited, and a worker of io_uring, have no registers.
  if (!pc || !sp || *sp == 0) return ActivityWithoutPlace(thread);
  return {Activity::State::kSleeping, SleepingThread{thread, *pc, *sp},
          NumberAtStart<int>(text, 10) == SYS_rt_sigtimedwait};
}

TaskFiles::Activity TaskFiles::ActivityWithoutPlace(pid_t thread) const {
  std::array<char, 128> buffer;
  const std::string_view text = Read(thread, "stat", buffer);
  const size_t name_end = text.rfind(") ");
  if (name_end == std::string_view::npos) return {};
  const std::string_view state = text.substr(name_end + 2, 1);
  if (state == "R") return {};
  if (state == "Z" || state == "X") return {Activity::State::kExited};
  return {Activity::State::kSleeping, std::nullopt,
          Read(thread, "wchan", buffer).find("sigtimedwait") !=
              std::string_view::npos};
}

bool TaskFiles::HasBlocked(pid_t thread, int signal) const {
  return IsInMask(thread, "\nSigBlk:\t", signal);
}

bool TaskFiles::HasPending(pid_t thread, int signal) const {
  return IsInMask(thread, "\nSigPnd:\t", signal);
}

bool TaskFiles::IsInMask(pid_t thread, std::string_view label,
                         int signal) const {
  std::array<char, 8192> buffer;
  const std::string_view text = Read(thread, "status", buffer);
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return false;
  const auto mask = NumberAtStart<uint64_t>(text.substr(at + label.size()), 16);
  return (mask.value_or(0) >> (signal - 1) & 1) != 0;
}

std::optional<std::chrono::nanoseconds> TaskFiles::AgeOf(pid_t thread) const {
  constexpr int kFieldsFromNameToStart = 20;
  std::array<char, 512> buffer;
  const std::string_view text = Read(thread, "stat", buffer);
  size_t at = text.rfind(')');
  for (int i = 0; i < kFieldsFromNameToStart && at < text.size(); ++i)
    at = text.find(' ', at + 1);
  if (at >= text.size()) return std::nullopt;
  const auto start = NumberAtStart<int64_t>(text.substr(at + 1), 10);
  if (!start) return std::nullopt;
  const int64_t unit = kNanosPerSecond / sysconf(_SC_CLK_TCK);
  return std::chrono::nanoseconds(ReadNanos(CLOCK_BOOTTIME) - *start * unit -
                                  unit / 2);
}

void TaskFiles::ReadName(pid_t thread, KernelThreadName& name) const {
  std::array<char, sizeof name.text> buffer;
  const std::string_view line = Read(thread, "comm", buffer);
  if (line.empty()) return;
  name = {};
  line.copy(name.text, line.size() - 1);
}

}  // namespace jfrw::internal
