#ifndef JFRW_RECORDER_BUFFERS_BLOCK_H_
#define JFRW_RECORDER_BUFFERS_BLOCK_H_

#include <sys/types.h>

#include <atomic>
#include <cstdint>

namespace jfrw::internal {

// A buffer of records that one producer at a time appends to, while the writer
// reads the committed part. All zero is a free block that was never used.
struct alignas(64) Block {
  enum class State : uint32_t { kFree, kOpen, kRetired };

  // Written by the producer. Each release store pairs with a load in
  // BlockPool::Drain().
  std::atomic<uint32_t> committed;  // Words that hold whole records.
  std::atomic<State> state;
  uint64_t* words;
  uint64_t sequence;  // Orders the blocks of a pool by when they were opened.
  pid_t owner;        // The thread that leases it, or 0.

  std::atomic<uint32_t> next_free;  // Index + 1, or 0 at the end of the list.

  // Offsets in words, used only by the writer.
  uint32_t drained;
  uint32_t previewed;
  uint32_t thread_record;  // The last one before `drained`.
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_BLOCK_H_
