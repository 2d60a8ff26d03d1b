#ifndef JFRW_SAMPLERS_WALL_TASK_FILES_H_
#define JFRW_SAMPLERS_WALL_TASK_FILES_H_

#include <sys/types.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/descriptor.h"
#include "base/thread.h"
#include "samplers/stack_walker.h"

namespace jfrw::internal {

// What /proc/self/task says of another thread. Make, use and destroy it on one
// DescriptorThread.
class TaskFiles {
 public:
  TaskFiles();

  struct Activity {
    enum class State : uint8_t { kRunnable, kSleeping, kExited };
    State state = State::kRunnable;
    // Only root may ask for it in a process that is not dumpable.
    std::optional<SleepingThread> place;
    bool waits_for_signals = false;  // In sigwait(), which might take ours.
  };
  Activity ActivityOf(pid_t thread) const;

  bool HasBlocked(pid_t thread, int signal) const;
  bool HasPending(pid_t thread, int signal) const;

  // The time since it started, to within some 5 ms.
  std::optional<std::chrono::nanoseconds> AgeOf(pid_t thread) const;

  // Leaves `name` alone if the thread has exited.
  void ReadName(pid_t thread, KernelThreadName& name) const;

 private:
  struct KeptFile {
    pid_t thread = 0;
    Descriptor file;
  };

  std::string_view ReadSyscall(pid_t thread, std::span<char> buffer) const;
  Activity ActivityWithoutPlace(pid_t thread) const;
  bool IsInMask(pid_t thread, std::string_view label, int signal) const;
  Descriptor Open(pid_t thread, const char* file) const;
  // Empty on failure.
  std::string_view Read(pid_t thread, const char* file,
                        std::span<char> buffer) const;

  const Descriptor folder_;
  // By thread id. Opening and closing cost twice as much as reading.
  mutable std::array<KeptFile, 128> syscall_files_;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_WALL_TASK_FILES_H_
