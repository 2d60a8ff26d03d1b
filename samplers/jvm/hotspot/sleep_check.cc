#include "samplers/jvm/hotspot/sleep_check.h"

#include <fcntl.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <string_view>
#include <utility>

#include "base/descriptor.h"
#include "base/static_tls.h"

namespace jfrw::jvm {
namespace {

JFRW_STATIC_TLS constinit thread_local SleepCheck* current = nullptr;

}  // namespace

SleepCheck::SleepCheck(const SleepingThread& thread) noexcept
    : thread_(thread),
      clock_(ThreadCpuClock::OfKernelThread(thread.os_id)),
      cpu_time_(clock_.Read()) {
  current = this;
}

SleepCheck::~SleepCheck() { current = nullptr; }

// The thread may have moved on before its clock was first read.
bool SleepCheck::IsAtItsPlace() const {
  char path[48];
  std::snprintf(path, sizeof path, "/proc/self/task/%d/syscall", thread_.os_id);
  const internal::Descriptor file(open(path, O_RDONLY | O_CLOEXEC));
  char text[256];
  const ssize_t size = read(file.get(), text, sizeof text);
  char place[48];
  std::snprintf(place, sizeof place, " 0x%" PRIxPTR " 0x%" PRIxPTR "\n",
                thread_.sp, thread_.pc);
  return size > 0 && std::string_view(text, size).ends_with(place);
}

bool SleepCheck::MayHaveWoken() noexcept {
  SleepCheck* const self = current;
  if (self == nullptr) return false;
  self->failed_ = self->failed_ ||
                  (!std::exchange(self->has_checked_place_, true) &&
                   !self->IsAtItsPlace()) ||
                  self->clock_.Read() != self->cpu_time_;
  return self->failed_;
}

}  // namespace jfrw::jvm
