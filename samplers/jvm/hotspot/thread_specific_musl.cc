// musl links the descriptors of all threads in a ring. Each has the addresses
// of the previous and the next, then the thread's id, and later the address of
// its keys' values.

#include <atomic>
#include <bit>

#include "base/thread.h"
#include "samplers/jvm/hotspot/thread_specific.h"
#include "samplers/jvm/hotspot/vm_memory.h"
#include "samplers/readable.h"

namespace jfrw::jvm {
namespace {

// Threads are looked up in about the order of the ring, so a search starts
// where the last one ended.
constinit std::atomic<uintptr_t> last_found{0};
constinit std::atomic<pid_t> last_id{0};

uintptr_t Self() { return std::bit_cast<uintptr_t>(pthread_self()); }

uintptr_t WordOrZero(uintptr_t address) {
  return address % 8 == 0 && internal::IsReadable(address) ? Load(address) : 0;
}

}  // namespace

std::optional<ThreadSpecific> ThreadSpecific::Create(pthread_key_t key) {
  constexpr intptr_t kIdToTable = 80;
  // On x86-64 and on aarch64, in musl 1.2.2 to 1.2.5.
  for (const Offsets offsets :
       {Offsets{48 + kIdToTable, 48, 16}, Offsets{32 + kIdToTable, 32, 8}}) {
    const uintptr_t table = WordOrZero(Self() + offsets.table);
    if (internal::HoldsWord(Self() + offsets.id, internal::CurrentThreadId()) &&
        WordOrZero(table + uintptr_t{8} * key) ==
            reinterpret_cast<uintptr_t>(pthread_getspecific(key))) {
      return ThreadSpecific(key, offsets);
    }
  }
  return std::nullopt;
}

std::optional<uintptr_t> ThreadSpecific::Of(pid_t thread) const noexcept {
  uintptr_t start = last_found.load();
  const pid_t start_id = last_id.load();
  // A thread clears its id as it leaves the ring.
  if (start_id == 0 || !internal::HoldsWord(start + offsets_.id, start_id))
    start = Self();
  // In both directions, until they meet. The limit is for a ring that changes.
  constexpr int kMostSteps = 1 << 17;
  uintptr_t ends[] = {start, start};
  for (int step = 0; step < kMostSteps; ++step) {
    uintptr_t& end = ends[step % 2];
    if (static_cast<pid_t>(Load(end + offsets_.id)) == thread) {
      last_found.store(end);
      last_id.store(thread);
      return Load(Load(end + offsets_.table) + uintptr_t{8} * key_);
    }
    if (step > 0 && ends[0] == ends[1]) break;
    end = Load(end + offsets_.links + intptr_t{8} * (step % 2));
  }
  return std::nullopt;
}

}  // namespace jfrw::jvm
