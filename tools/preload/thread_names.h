#ifndef JFRW_TOOLS_PRELOAD_THREAD_NAMES_H_
#define JFRW_TOOLS_PRELOAD_THREAD_NAMES_H_

#include <sys/types.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>

#include "base/descriptor_thread.h"
#include "base/thread.h"

namespace jfrw::preload {

// The kernel's names of other threads. Never allocates.
//
// Only /proc tells another thread's name, and the program's threads must not
// open descriptors of ours. So threads that meet contention publish their own
// names, and a thread of ours reads the rest.
class ThreadNames {
 public:
  explicit ThreadNames(std::unique_ptr<internal::DescriptorThread> reader);

  // Returns the calling thread's name.
  internal::KernelThreadName PublishCurrent() noexcept;

  // The name if it is at hand and at most 20 ms old. Otherwise this returns an
  // empty one, and has our thread read it for Of(). Never waits.
  internal::KernelThreadName Prefetch(pid_t thread) noexcept;

  // The last name that was read. Waits for our thread if there is none. Also
  // finds a thread of another process. Empty if it has exited.
  internal::KernelThreadName Of(pid_t thread) noexcept;

  // Ends our thread. Names that are not at hand are then empty.
  void Stop();

 private:
  struct Entry {
    std::atomic_flag busy;  // Guards the rest. Nobody waits for it.
    pid_t thread = 0;
    int64_t expires = 0;
    internal::KernelThreadName name;
  };

  Entry& EntryOf(pid_t thread) {
    return entries_[static_cast<size_t>(thread) % entries_.size()];
  }
  bool Find(pid_t thread, bool must_be_fresh, internal::KernelThreadName& name);
  void Store(pid_t thread, const internal::KernelThreadName& name);

  std::array<Entry, 512> entries_;
  std::array<std::atomic<pid_t>, 64> wanted_{};
  const std::unique_ptr<internal::DescriptorThread> reader_;
  std::mutex mutex_;  // Guards `stopped_`, and is held while Of() waits.
  bool stopped_ = false;
};

}  // namespace jfrw::preload

#endif  // JFRW_TOOLS_PRELOAD_THREAD_NAMES_H_
