#include "samplers/cpu/kernel_chains.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <bit>

#include "samplers/cpu/kernel_symbols.h"

namespace jfrw::internal {

KernelChains::KernelChains(void* ring, size_t page_bytes) noexcept
    : ring_(ring), page_bytes_(page_bytes) {
  if (ring == nullptr) return;
  const auto& control = *static_cast<perf_event_mmap_page*>(ring);
  head_ = __atomic_load_n(&control.data_head, __ATOMIC_ACQUIRE);
  next_ = control.data_tail;
  uint64_t offset = next_;
  while (const uint64_t chain = NextChain(offset)) {
    ++left_;
    deepest_ = std::max<size_t>(deepest_, WordAt(chain));
  }
}

KernelChains::~KernelChains() {
  if (ring_ == nullptr) return;
  __atomic_store_n(&static_cast<perf_event_mmap_page*>(ring_)->data_tail, head_,
                   __ATOMIC_RELEASE);
}

uint64_t KernelChains::WordAt(uint64_t offset) const noexcept {
  const size_t at = page_bytes_ + (offset & (page_bytes_ - 1));
  return static_cast<const uint64_t*>(ring_)[at / sizeof(uint64_t)];
}

uint64_t KernelChains::NextChain(uint64_t& offset) const noexcept {
  while (offset < head_) {
    const auto header = std::bit_cast<perf_event_header>(WordAt(offset));
    const uint64_t body = offset + sizeof header;
    offset += std::max<size_t>(header.size, sizeof header);
    if (header.type == PERF_RECORD_SAMPLE) return body;
  }
  return 0;
}

size_t KernelChains::Take(std::span<Frame> frames) noexcept {
  const uint64_t chain = NextChain(next_);
  if (chain == 0) return 0;
  --left_;
  size_t depth = 0;
  for (uint64_t i = 1; i <= WordAt(chain) && depth < frames.size(); ++i) {
    const uint64_t address = WordAt(chain + i * sizeof(uint64_t));
    if (address >= PERF_CONTEXT_MAX) continue;  // A marker.
    // A return address can be the start of the next function.
    frames[depth] = KernelFrame(address - (depth > 0 ? 1 : 0));
    ++depth;
  }
  std::ranges::rotate(frames, frames.subspan(depth).begin());
  return depth;
}

}  // namespace jfrw::internal
