// Descriptors that the host cannot close or reuse.
//
// A host may close every descriptor at any moment, as a daemon does, and the
// kernel then gives our numbers to its files. So code that runs inside a host
// opens, uses and closes descriptors only on a thread with its own descriptor
// table. Such a thread has none of the host's descriptors, not even stderr:
// never call a log function, a callback of the user's or the JVM there.
#ifndef JFRW_BASE_DESCRIPTOR_THREAD_H_
#define JFRW_BASE_DESCRIPTOR_THREAD_H_

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/held_descriptor.h"
#include "base/thread.h"
#include "base/wakeup.h"

namespace jfrw::internal {

// A thread that runs one call at a time, and blocks every signal but faults.
// Where the kernel offers neither close_range() nor unshare(), it shares the
// host's table. Not for a forked child of the process that started it.
class DescriptorThread {
 public:
  // The thread keeps a copy of the caller's descriptor `kept`, if that is not
  // negative. `name` is as in StartThread().
  static absl::StatusOr<std::unique_ptr<DescriptorThread>> Start(
      const char* name, int kept = -1);

  // While one exists, the calling thread's `kept` is a number in the table of
  // `from`. So a descriptor can be handed on without entering the host's table.
  struct Loan {
    explicit Loan(DescriptorThread& from);
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan();
  };

  // Ends the thread. Close descriptors in Run() before this.
  ~DescriptorThread() { End(); }

  // Returns or throws what `work` does, on this thread. Any thread may call it,
  // but no signal handler. It is no cancellation point.
  template <typename Work>
  auto Run(Work&& work) {
    if constexpr (std::is_void_v<decltype(work())>) {
      Call([&] { work(); });
    } else {
      std::optional<decltype(work())> result;
      Call([&] { result.emplace(work()); });
      return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access)
    }
  }

  // Sets work that the thread does after each Request(), which never waits.
  // Once, before the first. `work` must not throw.
  void SetBackgroundWork(std::function<void()> work);
  void Request() noexcept;

  // Ends the thread early. After this, only Request() may be called.
  void End();

  // The number of the copy, which the thread closes as it ends. Only in Run().
  int kept() { return kept_ ? kept_->Get("") : -1; }

  // Whether the calling thread is a DescriptorThread.
  static bool IsCurrent();
  // Whether it is one that does not share the host's table.
  static bool HasOwnTable();

 private:
  DescriptorThread() = default;

  void Call(absl::FunctionRef<void()> work);
  void Serve();

  OwnThread thread_;
  std::optional<HeldDescriptor> kept_;
  std::mutex callers_;  // Held for the length of a call.
  // Set by a caller, and cleared by the thread when the call has returned.
  std::atomic<absl::FunctionRef<void()>*> work_{nullptr};
  std::exception_ptr thrown_;  // Published by clearing `work_`.
  std::function<void()> background_work_;
  std::atomic<bool> requested_{false};
  std::atomic<bool> ending_{false};
  Wakeup called_;
  Wakeup returned_;
};

// Runs `work`, which returns a Status or a StatusOr, on a DescriptorThread: the
// calling thread if it is one, or else a new one. For descriptors that `work`
// closes again. Keep a DescriptorThread for work that recurs.
template <typename Work>
auto WithOwnDescriptors(Work&& work) -> decltype(work()) {
  if (DescriptorThread::IsCurrent()) return work();
  const auto thread = DescriptorThread::Start("jfrw-files");
  if (!thread.ok()) return thread.status();
  return (*thread)->Run(work);
}

}  // namespace jfrw::internal

#endif  // JFRW_BASE_DESCRIPTOR_THREAD_H_
