#ifndef JFRW_BASE_FREE_LIST_H_
#define JFRW_BASE_FREE_LIST_H_

#include <atomic>
#include <cstdint>
#include <cstring>

namespace jfrw::internal {

// A lock-free stack of indexes into an array whose elements each have a
// `std::atomic<uint32_t> next_free`. Async-signal-safe.
class FreeList {
 public:
  // What the caller wrote to the element is visible to whoever pops it.
  template <typename Element>
  void Push(Element* elements, uint32_t index) noexcept {
    uint64_t head = head_.load(std::memory_order_relaxed);
    do {
      elements[index].next_free.store(static_cast<uint32_t>(head),
                                      std::memory_order_relaxed);
    } while (!head_.compare_exchange_weak(head, WithFirst(head, index + 1),
                                          std::memory_order_release,
                                          std::memory_order_relaxed));
  }

  // The element that was pushed last, or null.
  template <typename Element>
  Element* Pop(Element* elements) noexcept {
    uint64_t head = head_.load(std::memory_order_acquire);
    while (const auto first = static_cast<uint32_t>(head)) {
      Element* const element = elements + (first - 1);
      const uint32_t next = element->next_free.load(std::memory_order_relaxed);
      if (head_.compare_exchange_weak(head, WithFirst(head, next),
                                      std::memory_order_acquire)) {
        return element;
      }
    }
    return nullptr;
  }

 private:
  static uint64_t WithFirst(uint64_t head, uint32_t first) {
    return ((head >> 32) + 1) << 32 | first;
  }

  // Low half: the first index + 1. High half: a count of changes, against ABA.
  std::atomic<uint64_t> head_{0};
};

}  // namespace jfrw::internal

#endif  // JFRW_BASE_FREE_LIST_H_
