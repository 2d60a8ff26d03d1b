#ifndef JFRW_SAMPLERS_SHARED_CACHE_H_
#define JFRW_SAMPLERS_SHARED_CACHE_H_

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "base/mapping.h"

namespace jfrw::internal {

// A cache of fixed size that signal handlers on many threads share. Nothing
// blocks: a lookup during a write misses, and a write during another write is
// dropped. A key has two slots, side by side. Everything is async-signal-safe.
template <typename Value>
  requires std::is_trivially_copyable_v<Value> && (sizeof(Value) % 8 == 0)
class SharedCache {
 public:
  // `memory` is zeroed, and its size a power of two.
  explicit SharedCache(Mapping memory)
      : memory_(std::move(memory)),
        pair_shift_(65 - std::countr_zero(memory_.size() / sizeof(Slot))) {}

  // A key is an address: not 0, and below 2^48.
  bool Find(uint64_t key, Value& value) const noexcept {
    Slot* const pair = PairOf(key);
    return Read(pair[0], key, value) || Read(pair[1], key, value);
  }

  void Prefetch(uint64_t key) const noexcept {
    __builtin_prefetch(PairOf(key));
  }

  void Store(uint64_t key, const Value& value) noexcept {
    if (key >> kKeyBits != 0) return;
    Slot* const pair = PairOf(key);
    const uint64_t first = pair[0].tag.load(std::memory_order_relaxed);
    const uint64_t second = pair[1].tag.load(std::memory_order_relaxed);
    // Replace the slot that has been written less often.
    const bool use_second =
        (first & kKeyMask) != key &&
        ((second & kKeyMask) == key || second >> kKeyBits < first >> kKeyBits);
    Slot& slot = pair[use_second ? 1 : 0];
    uint64_t tag = use_second ? second : first;
    if ((tag & kWriting) != 0 ||
        !slot.tag.compare_exchange_strong(tag, (tag & ~kKeyMask) + kWriting)) {
      return;
    }
    uint64_t words[kWords];
    std::memcpy(words, &value, sizeof value);
    for (size_t i = 0; i < kWords; ++i) {
      slot.words[i].store(words[i], std::memory_order_release);
    }
    slot.tag.store(((tag & ~kKeyMask) + 2 * kWriting) | key,
                   std::memory_order_release);
  }

  size_t bytes() const { return memory_.size(); }

 private:
  static constexpr size_t kWords = sizeof(Value) / 8;
  static constexpr int kKeyBits = 48;
  static constexpr uint64_t kWriting = uint64_t{1} << kKeyBits;
  static constexpr uint64_t kKeyMask = kWriting - 1;

  struct alignas(std::bit_ceil(sizeof(Value) + 8)) Slot {
    // Low bits: the key. High bits: a seqlock count, odd during a write.
    std::atomic<uint64_t> tag;
    std::atomic<uint64_t> words[kWords];
  };

  Slot* PairOf(uint64_t key) const noexcept {
    return memory_.As<Slot>() + 2 * (key * 0x9E3779B97F4A7C15 >> pair_shift_);
  }

  static bool Read(const Slot& slot, uint64_t key, Value& value) noexcept {
    const uint64_t tag = slot.tag.load(std::memory_order_acquire);
    if ((tag & kKeyMask) != key || key == 0) return false;
    uint64_t words[kWords];
    for (size_t i = 0; i < kWords; ++i) {
      words[i] = slot.words[i].load(std::memory_order_acquire);
    }
    std::memcpy(static_cast<void*>(&value), words, sizeof value);
    return slot.tag.load(std::memory_order_relaxed) == tag;
  }

  const Mapping memory_;
  const int pair_shift_;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_SHARED_CACHE_H_
