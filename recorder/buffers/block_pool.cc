#include "recorder/buffers/block_pool.h"

#include <algorithm>
#include <utility>

#include "base/thread.h"

namespace jfrw::internal {
namespace {

using State = Block::State;
using std::memory_order_acquire;
using std::memory_order_relaxed;
using std::memory_order_release;

// Small enough to be drained while it is still in the cache.
constexpr size_t kWakeBytes = size_t{512} << 10;

}  // namespace

BlockPool::BlockPool(Mapping memory, uint32_t block_words, Wakeup& writer)
    : memory_(std::move(memory)),
      block_words_(block_words),
      block_count_(memory_.size() / (sizeof(Block) + size_t{8} * block_words)),
      wake_every_(std::max<size_t>(
          1, std::min<size_t>(block_count_ / 8, kWakeBytes / 8 / block_words))),
      writer_(writer) {}

Block* BlockPool::Open(pid_t owner) noexcept {
  Block* block = free_list_.Pop(memory_.As<Block>());
  if (block == nullptr) block = TakeUntouched();
  if (block == nullptr) {
    writer_.Notify();
    return nullptr;
  }
  const uint64_t sequence = opened_.fetch_add(1, memory_order_relaxed) + 1;
  block->sequence = sequence;
  block->owner = owner;
  block->state.store(State::kOpen, memory_order_release);
  if (sequence % wake_every_ == 0) writer_.Notify();
  return block;
}

Block* BlockPool::TakeUntouched() noexcept {
  uint32_t index = touched_.load(memory_order_relaxed);
  do {
    if (index == block_count_) return nullptr;
  } while (!touched_.compare_exchange_weak(index, index + 1));
  Block* const blocks = memory_.As<Block>();
  blocks[index].words = reinterpret_cast<uint64_t*>(blocks + block_count_) +
                        size_t{index} * block_words_;
  return &blocks[index];
}

void BlockPool::Free(Block& block) {
  block.committed.store(0, memory_order_relaxed);
  block.state.store(State::kFree, memory_order_relaxed);
  block.drained = block.previewed = block.thread_record = 0;
  free_list_.Push(memory_.As<Block>(), &block - memory_.As<Block>());
}

std::span<Block> BlockPool::TouchedBlocks() const {
  return {memory_.As<Block>(), touched_.load()};
}

void BlockPool::Drain(RunConsumer consume) {
  due_.clear();
  for (Block& block : TouchedBlocks()) {
    const State state = block.state.load(memory_order_acquire);
    if (state == State::kRetired ||
        (state == State::kOpen &&
         block.committed.load(memory_order_relaxed) != block.drained)) {
      due_.push_back(&block);
    }
  }
  std::ranges::sort(due_, {}, &Block::sequence);
  for (Block* const block : due_) {
    // Load the state first: a retired block's count is final.
    const State state = block->state.load(memory_order_acquire);
    const uint32_t end = block->committed.load(memory_order_acquire);
    RecordRun run{{block->words + block->drained, block->words + end},
                  block->words + block->thread_record};
    block->previewed = end;
    if (!run.words.empty()) consume(run);
    block->drained = end;
    block->thread_record = run.thread - block->words;
    if (state == State::kRetired) Free(*block);
  }
}

void BlockPool::Preview(RecordVisitor visit) {
  for (Block& block : TouchedBlocks()) {
    if (block.state.load(memory_order_acquire) == State::kFree) continue;
    const uint32_t end = block.committed.load(memory_order_acquire);
    const uint32_t begin = std::exchange(block.previewed, end);
    if (begin != end) visit({block.words + begin, block.words + end});
  }
}

void BlockPool::VisitPending(RecordVisitor visit) {
  for (Block& block : TouchedBlocks()) {
    if (block.state.load(memory_order_acquire) == State::kFree) continue;
    const uint32_t end = block.committed.load(memory_order_acquire);
    if (block.drained != end)
      visit({block.words + block.drained, block.words + end});
  }
}

size_t BlockPool::RetireOrphans() {
  size_t count = 0;
  for (Block& block : TouchedBlocks()) {
    // The exchange fails if the owner retired the block before it exited.
    State state = block.state.load(memory_order_acquire);
    if (state == State::kOpen && !ThreadExists(block.owner) &&
        block.state.compare_exchange_strong(state, State::kRetired)) {
      ++count;
    }
  }
  return count;
}

}  // namespace jfrw::internal
