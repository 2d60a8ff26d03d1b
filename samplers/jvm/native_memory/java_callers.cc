#include "samplers/jvm/native_memory/java_callers.h"

#include <pthread.h>

#include <csignal>

#include "base/thread.h"
#include "recorder/current_thread.h"

namespace jfrw::jvm {
namespace {

// Lets the fault guard work for a scope. Native code often blocks every signal
// around pthread_create(), which allocates.
class FaultsUnblocked {
 public:
  FaultsUnblocked() {
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, &previous_);
  }
  FaultsUnblocked(const FaultsUnblocked&) = delete;
  FaultsUnblocked& operator=(const FaultsUnblocked&) = delete;
  ~FaultsUnblocked() {
    if (sigismember(&previous_, SIGSEGV) == 1 ||
        sigismember(&previous_, SIGBUS) == 1) {
      pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
    }
  }

 private:
  sigset_t previous_{};
};

}  // namespace

void JavaCallers::Identify(
    absl::FunctionRef<void(const Thread*, bool)> use) noexcept {
  const FaultsUnblocked unblocked;
  // A mounted virtual thread.
  const Thread* known = names_->UsesSetIdentities() ? CurrentThread() : nullptr;
  JavaThreads::Identity platform;
  if (known == nullptr) platform = threads_->TryIdentifyCurrent();
  if (platform != nullptr) known = &platform->get();
  Thread thread = known != nullptr ? *known : Thread{};
  internal::KernelThreadName kernel_name;
  if (known == nullptr) {
    kernel_name.ReadCurrent();
    thread.name = kernel_name.view();
  }
  if (thread.os_id == 0 && !thread.is_virtual)
    thread.os_id = internal::CurrentThreadId();
  internal::NameBuffer buffer;
  thread.name = names_->ReadCurrent(thread, buffer).value_or(thread.name);
  use(&thread, /*is_own=*/thread.name.starts_with("jfrw-"));
}

}  // namespace jfrw::jvm
