#include "recorder/stack_store.h"

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

#include "absl/hash/hash.h"

namespace jfrw {

RetainedStack::~RetainedStack() {
  if (store_ != nullptr) store_->Release(handle_);
}

namespace internal {
namespace {

using std::memory_order_relaxed;

// A stack is in one of this many slots from the one that its hash picks.
constexpr size_t kProbes = 16;

// The slots take this fraction of the mapping, at most.
constexpr size_t kSlotShare = 16;

}  // namespace

size_t StackStore::MappingBytes(size_t memory_limit) {
  return memory_limit / 8;
}

StackStore::StackStore(uint32_t tag, MemoryBudget& budget, Mapping memory)
    : tag_(tag),
      memory_(std::move(memory)),
      slot_count_(std::bit_floor(memory_.size() / kSlotShare / sizeof(Slot))),
      account_(budget, "retained stacks", memory_.size() / kSlotShare,
               memory_.size() - slot_count_ * sizeof(Slot)) {
  budget.Charge(slot_count_ * sizeof(Slot));
}

RetainedStack StackStore::Adopt(const Slot& slot) noexcept {
  return {this, {tag_ << 32 | static_cast<uint64_t>(&slot - slots() + 1)}};
}

bool StackStore::TryHold(Slot& slot) noexcept {
  uint32_t state = slot.state.load(memory_order_relaxed);
  do {
    if ((state & kLive) == 0) return false;
  } while (
      !slot.state.compare_exchange_weak(state, (state + 1) | kRecentlyHeld));
  return true;
}

bool StackStore::Equals(const Slot& slot, std::span<const Frame> frames,
                        bool truncated) noexcept {
  if (slot.depth != frames.size() || slot.truncated != truncated) return false;
  for (const Node* node = slot.nodes; node != nullptr; node = node->next) {
    const auto part = frames.first(std::min(frames.size(), Node::kFrames));
    if (!std::equal(part.begin(), part.end(), node->frames)) return false;
    frames = frames.subspan(part.size());
  }
  return true;
}

RetainedStack StackStore::Retain(std::span<const Frame> frames,
                                 bool truncated) noexcept {
  const uint64_t full_hash = absl::HashOf(std::string_view(
      reinterpret_cast<const char*>(frames.data()), frames.size_bytes()));
  const auto hash = static_cast<uint32_t>(full_hash >> 32) | 1;
  const uint64_t first = full_hash + ShiftOf(hash).load(memory_order_relaxed);
  const auto probe = [&](size_t i) -> Slot& {
    return slots()[(first + i) & (slot_count_ - 1)];
  };
  for (size_t i = 0; i < kProbes; ++i) {
    Slot& slot = probe(i);
    if (slot.hash.load(memory_order_relaxed) != hash || !TryHold(slot))
      continue;
    RetainedStack held = Adopt(slot);
    if (Equals(slot, frames, truncated)) return held;
  }
  // Two threads may add the same stack at once, which costs only memory.
  for (size_t i = 0; i < kProbes; ++i) {
    Slot& slot = probe(i);
    uint32_t free = 0;
    if (slot.state.load(memory_order_relaxed) != 0 ||
        !slot.state.compare_exchange_strong(free, kFilling)) {
      continue;
    }
    slot.nodes = Store(frames);
    if (slot.nodes == nullptr) {
      slot.state.store(0);
      break;
    }
    slot.depth = slot.named_depth = frames.size();
    slot.truncated = truncated;
    slot.hash.store(hash, memory_order_relaxed);
    // In the list before it is live: a second holder may need it named.
    slot.next_new = newest_.load();
    while (!newest_.compare_exchange_weak(slot.next_new, &slot)) {
    }
    slot.state.store(kLive | kRecentlyHeld | 1);
    return Adopt(slot);
  }
  refused_.fetch_add(1, memory_order_relaxed);
  return {};
}

void StackStore::Release(StackHandle handle) noexcept {
  SlotOf(handle.value).state.fetch_sub(1);
}

StackStore::Node* StackStore::AllocateNode() noexcept {
  if (Node* const node = free_nodes_.Pop(nodes())) return node;
  // The account's ceiling is the end of the mapping.
  if (!account_.TryReserve(sizeof(Node))) return nullptr;
  return nodes() + touched_nodes_.fetch_add(1);
}

void StackStore::FreeNodes(Node* first) noexcept {
  while (first != nullptr)
    free_nodes_.Push(nodes(), std::exchange(first, first->next) - nodes());
}

StackStore::Node* StackStore::Store(std::span<const Frame> frames) noexcept {
  Node* first = nullptr;
  for (Node** link = &first; !frames.empty(); link = &(*link)->next) {
    *link = AllocateNode();
    if (*link == nullptr) {
      FreeNodes(first);
      return nullptr;
    }
    const auto part = frames.first(std::min(frames.size(), Node::kFrames));
    std::ranges::copy(part, (*link)->frames);
    (*link)->next = nullptr;
    frames = frames.subspan(part.size());
  }
  return first;
}

void StackStore::TakeNew(std::vector<uint64_t>& handles) {
  for (const Slot* slot = newest_.exchange(nullptr); slot != nullptr;
       slot = slot->next_new) {
    handles.push_back(tag_ << 32 | static_cast<uint64_t>(slot - slots() + 1));
  }
}

bool StackStore::Contains(uint64_t handle) const {
  return handle - (tag_ << 32) - 1 < slot_count_ &&
         (SlotOf(handle).state.load() & kLive) != 0;
}

bool StackStore::IsHeld(uint64_t handle) const {
  return (SlotOf(handle).state.load() & (kRecentlyHeld - 1)) != 0;
}

bool StackStore::ReadSlot(const Slot& slot, std::vector<Frame>& frames) const {
  frames.clear();
  if (const auto other = replaced_.find(&slot); other != replaced_.end())
    frames.assign(other->second.begin(),
                  other->second.begin() + slot.named_depth);
  for (const Node* node = slot.nodes; frames.size() < slot.named_depth;
       node = node->next) {
    const size_t count =
        std::min(slot.named_depth - frames.size(), Node::kFrames);
    frames.insert(frames.end(), node->frames, node->frames + count);
  }
  if (slot.named_depth == slot.depth) return slot.truncated;
  frames.push_back(kUnnamedFrames);
  return true;
}

bool StackStore::Read(uint64_t handle, std::vector<Frame>& frames) const {
  return ReadSlot(SlotOf(handle), frames);
}

void StackStore::Cut(uint64_t handle, size_t depth) {
  SlotOf(handle).named_depth = depth;
  SlotOf(handle).hash.store(0, memory_order_relaxed);
}

void StackStore::Replace(uint64_t handle, std::vector<Frame> frames) {
  replaced_[&SlotOf(handle)] = std::move(frames);
  if (const uint32_t hash =
          SlotOf(handle).hash.exchange(0, memory_order_relaxed))
    ShiftOf(hash).fetch_add(kProbes, memory_order_relaxed);
}

bool StackStore::FreeIfUnused(uint64_t handle, std::vector<Frame>& frames) {
  Slot& slot = SlotOf(handle);
  uint32_t state = kLive | kRecentlyHeld;
  if (slot.state.compare_exchange_strong(state, kLive) || state != kLive ||
      !slot.state.compare_exchange_strong(state, kFilling)) {
    return false;
  }
  ReadSlot(slot, frames);
  replaced_.erase(&slot);
  FreeNodes(slot.nodes);
  slot.hash.store(0, memory_order_relaxed);
  slot.state.store(0);
  return true;
}

}  // namespace internal

}  // namespace jfrw
