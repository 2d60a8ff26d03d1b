#ifndef JFRW_SAMPLERS_ALLOC_ADDRESS_FILTER_H_
#define JFRW_SAMPLERS_ALLOC_ADDRESS_FILTER_H_

#include <array>
#include <atomic>
#include <cstdint>

namespace jfrw::internal {

// Says in one load that an address is not in a set, as nearly all that a
// program frees are not: a counting Bloom filter with one hash. Lock-free. It
// orders nothing, since a program itself orders an allocation and its release.
class AddressFilter {
 public:
  bool MayContain(uint64_t address) const noexcept {
    return counts_[IndexOf(address)].load(std::memory_order_relaxed) != 0;
  }

  void Add(uint64_t address) noexcept { Change(address, 1); }
  // Only what was added.
  void Remove(uint64_t address) noexcept { Change(address, -1); }

  void Clear() noexcept {
    for (std::atomic<uint8_t>& count : counts_)
      count.store(0, std::memory_order_relaxed);
  }

 private:
  static constexpr int kBits = 16;

  static uint64_t IndexOf(uint64_t address) noexcept {
    return address * 0x9E3779B97F4A7C15 >> (64 - kBits);
  }

  // A count that reaches its largest value stays there.
  void Change(uint64_t address, int step) noexcept {
    std::atomic<uint8_t>& count = counts_[IndexOf(address)];
    uint8_t seen = count.load(std::memory_order_relaxed);
    while (seen != UINT8_MAX &&
           !count.compare_exchange_weak(seen, seen + step,
                                        std::memory_order_relaxed)) {
    }
  }

  std::array<std::atomic<uint8_t>, 1 << kBits> counts_{};
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_ALLOC_ADDRESS_FILTER_H_
