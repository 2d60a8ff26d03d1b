// How libjfrw_malloc.so hands the calls that it sees to the preloaded library
// or the agent.
#ifndef JFRW_SAMPLERS_MALLOC_HOOK_H_
#define JFRW_SAMPLERS_MALLOC_HOOK_H_

#include <cstddef>
#include <cstdint>

#include "samplers/alloc/address_filter.h"
#include "samplers/alloc/allocation_counter.h"

namespace jfrw::internal {

// Called from inside malloc and free, on any thread in any state. No function
// may wait or throw. The caller restores errno.
class MallocListener {
 public:
  struct Release {
    size_t slot;
    int64_t time;
  };

  // These are as in NativeMemorySampler. `caller` is the address to which the
  // program's call returns.
  virtual uint64_t Weigh(AllocationCounter& counter, size_t size) noexcept = 0;
  virtual void Record(const void* block, uint64_t weight,
                      uintptr_t caller) noexcept = 0;
  // If this returns true, EndFree() follows on the same thread.
  virtual bool BeginFree(const void* block, Release& release) noexcept = 0;
  virtual void EndFree(Release release, bool was_freed) noexcept = 0;

 protected:
  ~MallocListener() = default;
};

struct MallocHook {
  // Whether the program's calls of malloc reach the library.
  bool (*sees_malloc)();
  // False if there is a listener already. A forked child starts without one.
  bool (*install)(MallocListener* listener);
  // Removes the listener, waits briefly for calls in progress, and empties the
  // filter. If it returns false, a call may still be using the listener.
  bool (*withdraw)();
  // The listener hears only of the release of blocks that it has put here. The
  // library owns it, so that free() can read it during a withdrawal.
  AddressFilter* filter;
};

// The exported MallocHook. Raise its number when a layout that this file
// defines or includes changes.
inline constexpr char kMallocHookSymbol[] = "jfrw_malloc_hook_1";
static_assert(sizeof(AddressFilter) == 1 << 16 &&
              sizeof(AllocationCounter) == 24);

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_MALLOC_HOOK_H_
