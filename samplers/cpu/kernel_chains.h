#ifndef JFRW_SAMPLERS_CPU_KERNEL_CHAINS_H_
#define JFRW_SAMPLERS_CPU_KERNEL_CHAINS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "recorder/types.h"

namespace jfrw::internal {

// The kernel's call chains that wait in the ring of one perf event, oldest
// first. A sample of user code has an empty one. The destructor gives all of
// them back to the kernel. Async-signal-safe.
class KernelChains {
 public:
  // `ring` is a page of control and a page of records, or null for no chains.
  KernelChains(void* ring, size_t page_bytes) noexcept;
  KernelChains(const KernelChains&) = delete;
  KernelChains& operator=(const KernelChains&) = delete;
  ~KernelChains();

  size_t left() const { return left_; }
  // At least the depth of each.
  size_t deepest() const { return deepest_; }

  // Takes the next chain, and returns its depth. The frames go to the end of
  // `frames`, leaf first, and those that do not fit are cut from the root.
  size_t Take(std::span<Frame> frames) noexcept;

 private:
  uint64_t WordAt(uint64_t offset) const noexcept;
  // Moves `offset` past the next sample, and returns the offset of its chain:
  // a count and as many words. 0 if there is none.
  uint64_t NextChain(uint64_t& offset) const noexcept;

  void* const ring_;
  const size_t page_bytes_;
  uint64_t head_ = 0;
  uint64_t next_ = 0;
  size_t left_ = 0;
  size_t deepest_ = 0;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_KERNEL_CHAINS_H_
