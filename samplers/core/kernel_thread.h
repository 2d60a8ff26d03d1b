#ifndef JFRW_SAMPLERS_CORE_KERNEL_THREAD_H_
#define JFRW_SAMPLERS_CORE_KERNEL_THREAD_H_

#include <sys/types.h>
#include <ucontext.h>

#include <atomic>
#include <cstring>
#include <memory>
#include <optional>
#include <string>

#include "base/thread.h"
#include "samplers/core/thread_names.h"
#include "samplers/owned_thread.h"

namespace jfrw::internal {

// A thread as the kernel knows it. The identity that a runtime gives it is an
// attribute, which can come and go. One caller at a time, alongside the
// thread's own signal handler.
class KernelThread {
 public:
  KernelThread(pid_t id, ThreadNames& names) : id_(id), latest_name_(names) {}

  pid_t id() const { return id_; }

  // Null goes back to the kernel's name. Waits for a handler that is using the
  // earlier identity.
  void SetIdentity(std::shared_ptr<const OwnedThread> identity);

  // Reads /proc for another thread that has no identity.
  OwnedThread Identity() const;

  // What SetIdentity() was last given.
  const OwnedThread* given_identity() const { return identity_owner_.get(); }

  // Whether its events carry an identity from SetCurrentThread() now.
  bool HasSetIdentity() const noexcept;

  // The name that the runtime has for it now, if that is not `known.name`.
  std::optional<std::string> NewName(const SleepingThread& sleeping,
                                     const Thread& known) const {
    return latest_name_.CopyOfSleeping(sleeping, known);
  }

  // In the thread's signal handler: lends `use` its identity at this moment.
  template <typename Use>
  void WithIdentity(const ucontext_t& context, Use use) noexcept {
    in_handler_.store(true);
    use(CurrentIdentity(context));
    in_handler_.store(false, std::memory_order_release);
  }

 private:
  Thread CurrentIdentity(const ucontext_t& context) noexcept;

  const pid_t id_;
  // These two are sequentially consistent: either SetIdentity() sees the
  // handler, or the handler sees the new identity.
  std::atomic<bool> in_handler_{false};
  std::atomic<const OwnedThread*> identity_{nullptr};
  std::shared_ptr<const OwnedThread> identity_owner_;
  LatestName latest_name_;
  KernelThreadName kernel_name_;  // The handler's.
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_KERNEL_THREAD_H_
