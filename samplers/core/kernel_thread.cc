#include "samplers/core/kernel_thread.h"

#include <chrono>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "recorder/current_thread.h"

namespace jfrw::internal {
namespace {

std::string KernelNameOf(pid_t id) {
  if (id == CurrentThreadId()) {
    KernelThreadName name;
    name.ReadCurrent();
    return std::string(name.view());
  }
  std::string name =
      ReadFileStart(absl::StrCat("/proc/self/task/", id, "/comm"), 64)
          .value_or("");
  absl::StripTrailingAsciiWhitespace(&name);
  return name;
}

}  // namespace

void KernelThread::SetIdentity(std::shared_ptr<const OwnedThread> identity) {
  identity_.store(identity.get());
  latest_name_.Clear();
  while (identity_owner_ != nullptr && in_handler_.load())
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  identity_owner_ = std::move(identity);
}

OwnedThread KernelThread::Identity() const {
  const bool is_named = identity_owner_ != nullptr;
  Thread thread = is_named ? identity_owner_->get() : Thread{.os_id = id_};
  std::optional<std::string> name = latest_name_.Copy(thread);
  if (!name && !is_named) name = KernelNameOf(id_);
  if (name) thread.name = *name;
  return OwnedThread(thread);
}

bool KernelThread::HasSetIdentity() const noexcept {
  return latest_name_.names().uses_set_identities() &&
         internal::HasSetIdentity(id_);
}

Thread KernelThread::CurrentIdentity(const ucontext_t& context) noexcept {
  const Thread* given =
      latest_name_.names().uses_set_identities() ? CurrentThread() : nullptr;
  if (const OwnedThread* const named = identity_.load();
      given == nullptr && named != nullptr) {
    given = &named->get();
  }
  Thread thread = given != nullptr ? *given : Thread{};
  if (given == nullptr) {
    kernel_name_.ReadCurrent();
    thread.name = kernel_name_.view();
  }
  if (thread.os_id == 0 && !thread.is_virtual) thread.os_id = id_;
  thread.name = latest_name_.Refresh(context, thread);
  return thread;
}

}  // namespace jfrw::internal
