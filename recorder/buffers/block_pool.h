#ifndef JFRW_RECORDER_BUFFERS_BLOCK_POOL_H_
#define JFRW_RECORDER_BUFFERS_BLOCK_POOL_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/free_list.h"
#include "base/mapping.h"
#include "base/wakeup.h"
#include "recorder/buffers/block.h"

namespace jfrw::internal {

// Whole records, and the thread record that applies at their start. The
// consumer updates `thread` at each later thread record.
struct RecordRun {
  std::span<uint64_t> words;
  const uint64_t* thread;
};
using RunConsumer = absl::FunctionRef<void(RecordRun&)>;
using RecordVisitor = absl::FunctionRef<void(std::span<uint64_t>)>;

// A fixed number of blocks that cycle through these states: free, open,
// retired, drained, free. The last one freed is used first, so a lightly used
// pool touches few pages.
class BlockPool {
 public:
  // Carves `memory` into blocks. Notifies `writer` as they are used up.
  BlockPool(Mapping memory, uint32_t block_words, Wakeup& writer);

  // An empty block, or null if none is free. Lock-free, async-signal-safe.
  Block* Open(pid_t owner) noexcept;

  // Ends a producer's use of `block`. Async-signal-safe.
  static void Retire(Block& block) noexcept {
    block.state.store(Block::State::kRetired, std::memory_order_release);
  }

  // Passes on what was committed since the last call, oldest block first, and
  // frees retired blocks. The writer only.
  void Drain(RunConsumer consume);

  // Shows the committed records that neither this nor Drain() has passed on,
  // and leaves them in place. The writer only, also from within Drain().
  void Preview(RecordVisitor visit);

  // The same for all that Drain() has not finished with.
  void VisitPending(RecordVisitor visit);

  // Retires the blocks of threads that have exited, and returns their number.
  // The writer only.
  size_t RetireOrphans();

  uint32_t block_count() const { return block_count_; }
  uint32_t block_words() const { return block_words_; }

 private:
  Block* TakeUntouched() noexcept;
  void Free(Block& block);
  std::span<Block> TouchedBlocks() const;

  const Mapping memory_;  // The blocks, then their words.
  const uint32_t block_words_;
  const uint32_t block_count_;
  const uint32_t wake_every_;
  Wakeup& writer_;
  std::vector<Block*> due_;  // Scratch space for Drain().

  alignas(64) FreeList free_list_;
  std::atomic<uint32_t> touched_{0};
  std::atomic<uint64_t> opened_{0};
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_BLOCK_POOL_H_
