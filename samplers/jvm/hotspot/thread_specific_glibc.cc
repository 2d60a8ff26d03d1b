// glibc gives the kernel the head of each thread's list of robust mutexes. That
// head is in the thread's descriptor, as is the table of its keys' values.

#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>

#include "samplers/jvm/hotspot/thread_specific.h"
#include "samplers/jvm/hotspot/vm_memory.h"
#include "samplers/readable.h"

namespace jfrw::jvm {
namespace {

// The table points to blocks of entries. An entry is a sequence number and a
// value.
constexpr uintptr_t kEntriesPerBlock = 32;
constexpr uintptr_t kEntryBytes = 16;

uintptr_t RobustListOf(pid_t thread) {
  uintptr_t head = 0;
  size_t size = 0;
  return syscall(SYS_get_robust_list, thread, &head, &size) == 0 ? head : 0;
}

}  // namespace

std::optional<ThreadSpecific> ThreadSpecific::Create(pthread_key_t key) {
  constexpr uintptr_t kDescriptorBytes = 2048;  // At least.
  const uintptr_t self = pthread_self();
  const uintptr_t head = RobustListOf(0);
  if (head - self >= kDescriptorBytes) return std::nullopt;
  // The first block lies just before the table.
  for (uintptr_t table = self;
       table < self + kDescriptorBytes && internal::IsReadable(table);
       table += 8) {
    if (Load(table) != table - kEntriesPerBlock * kEntryBytes) continue;
    const ThreadSpecific found(key,
                               {.table = static_cast<intptr_t>(table - head)});
    if (found.Of(0) == reinterpret_cast<uintptr_t>(pthread_getspecific(key)))
      return found;
  }
  return std::nullopt;
}

std::optional<uintptr_t> ThreadSpecific::Of(pid_t thread) const noexcept {
  const uintptr_t head = RobustListOf(thread);
  if (head == 0) return std::nullopt;
  const uintptr_t block =
      Load(head + offsets_.table + 8 * (key_ / kEntriesPerBlock));
  return block == 0 ? 0
                    : Load(block + key_ % kEntriesPerBlock * kEntryBytes + 8);
}

}  // namespace jfrw::jvm
