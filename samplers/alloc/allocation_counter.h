#ifndef JFRW_SAMPLERS_ALLOC_ALLOCATION_COUNTER_H_
#define JFRW_SAMPLERS_ALLOC_ALLOCATION_COUNTER_H_

#include <cstddef>
#include <cstdint>

namespace jfrw {

namespace internal {
struct Intervals;
}

// Counts down to the next sample. A runtime keeps one for each thread or heap,
// wherever its allocator reaches it fastest. All zeros is a new one. It belongs
// to no sampler, and may outlive any. One thread at a time.
class AllocationCounter {
 public:
  // Call it for every allocation. If it returns true, call a sampler's Weigh()
  // before the next.
  bool Count(size_t bytes) noexcept {
    return __builtin_sub_overflow(remaining_, bytes, &remaining_);
  }

 private:
  friend struct internal::Intervals;

  // The layout is that of jfrw_alloc_counter.
  uint64_t remaining_ = 0;
  uint64_t interval_ = 0;  // The mean that `remaining_` was drawn with, or 0.
  uint64_t random_ = 0;
};

}  // namespace jfrw

#endif  // JFRW_SAMPLERS_ALLOC_ALLOCATION_COUNTER_H_
