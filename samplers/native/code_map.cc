#include "samplers/native/code_map.h"

#include <algorithm>
#include <new>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::native {

// Its links and then its rows follow it in memory.
struct CodeMap::Node {
  static size_t Bytes(size_t levels, size_t rows) {
    return sizeof(Node) + levels * sizeof(Link) + rows * sizeof(Row);
  }
  // With malloc's header and rounding.
  static size_t Cost(size_t levels, size_t rows) {
    return (Bytes(levels, rows) + 23) / 16 * 16;
  }
  Link* links() { return reinterpret_cast<Link*>(this + 1); }
  std::span<Row> rows() {
    return {reinterpret_cast<Row*>(links() + levels), row_count};
  }
  Code code() const { return {start, size, id}; }

  uintptr_t start;
  uint64_t id;
  uint32_t size;
  uint32_t row_count : 28;
  uint32_t levels : 4;
  Node* next_removed;
};

CodeMap::~CodeMap() {
  // In a forked child, a change may be half made.
  if (!process_.IsCurrent()) return;
  for (Node* node = heads_[0].load(); node != nullptr;
       node = node->links()[0].load()) {
    node->next_removed = std::exchange(removed_[0], node);
  }
  for (Node*& list : removed_) Free(list);
}

void CodeMap::SetBudget(MemoryBudget* memory) noexcept {
  if (!process_.IsCurrent()) return;
  const std::lock_guard lock(mutex_);
  if (memory_ != nullptr) memory_->Release(bytes_);
  memory_ = memory;
  if (memory_ != nullptr) memory_->Charge(bytes_);
}

CodeMap::Node* CodeMap::Floor(uintptr_t address, Link** path) const noexcept {
  Node* floor = nullptr;
  Link* links = heads_;
  for (int level = kLevels - 1; level >= 0; --level) {
    for (Node* next = links[level].load();
         next != nullptr && next->start <= address;
         next = links[level].load()) {
      floor = next;
      links = next->links();
    }
    if (path != nullptr) path[level] = &links[level];
  }
  return floor;
}

std::optional<CodeMap::Found> CodeMap::Find(uintptr_t address) const noexcept {
  if (heads_[0].load() == nullptr) return std::nullopt;
  std::atomic<uint32_t>& searches = searches_[phase_.load()];
  ++searches;
  std::optional<Found> found;
  Node* const node = Floor(address, nullptr);
  if (node != nullptr && address - node->start < node->size) {
    const std::span rows = node->rows();
    const auto after =
        std::ranges::upper_bound(rows, address - node->start, {}, &Row::offset);
    found = {node->code(),
             after == rows.begin() ? UnwindRule() : std::prev(after)->rule};
  }
  --searches;
  return found;
}

bool CodeMap::Reserve(size_t bytes) {
  constexpr size_t kMostWithoutBudget = 16 << 20;
  const bool fits = memory_ != nullptr ? memory_->TryReserve(bytes)
                                       : bytes_ + bytes <= kMostWithoutBudget;
  if (fits) bytes_ += bytes;
  return fits;
}

absl::Status CodeMap::Add(const Code& code, std::span<const Row> rows) {
  JFRW_RETURN_IF_ERROR(process_.Check());
  const std::lock_guard lock(mutex_);
  Reclaim();
  Link* path[kLevels];
  const Node* const other = Floor(code.start + code.size - 1, path);
  if (other != nullptr && other->start + other->size > code.start) {
    return absl::AlreadyExistsError(absl::StrCat("the code overlaps that at 0x",
                                                 absl::Hex(other->start),
                                                 "; unregister that first"));
  }
  random_ = random_ * 6364136223846793005 + 1;
  const uint32_t levels = std::min(1 + std::countl_zero(random_) / 2, kLevels);
  const size_t cost = Node::Cost(levels, rows.size());
  void* const memory =
      ::operator new(Node::Bytes(levels, rows.size()), std::nothrow);
  if (memory == nullptr || !Reserve(cost)) {
    ::operator delete(memory);
    return absl::ResourceExhaustedError(
        "no memory is left for generated code; raise the memory limit");
  }
  Node* const node = new (memory)
      Node{code.start, code.id, code.size, static_cast<uint32_t>(rows.size()),
           levels,     nullptr};
  std::uninitialized_copy(rows.begin(), rows.end(), node->rows().begin());
  for (uint32_t i = 0; i < levels; ++i)
    new (node->links() + i) Link(path[i]->load());
  for (uint32_t i = 0; i < levels; ++i) path[i]->store(node);
  return absl::OkStatus();
}

absl::Status CodeMap::Remove(uintptr_t start) {
  JFRW_RETURN_IF_ERROR(process_.Check());
  const std::lock_guard lock(mutex_);
  Node* const node = Floor(start, nullptr);
  if (node == nullptr || node->start != start) {
    return absl::InvalidArgumentError(
        absl::StrCat("no registered code starts at 0x", absl::Hex(start)));
  }
  Unlink(*node);
  return absl::OkStatus();
}

std::optional<CodeMap::Code> CodeMap::RemoveOverlap(uintptr_t start,
                                                    uintptr_t end) {
  const std::lock_guard lock(mutex_);
  Node* const node = Floor(end - 1, nullptr);
  if (node == nullptr || node->start + node->size <= start) return std::nullopt;
  const Code code = node->code();
  Unlink(*node);
  return code;
}

void CodeMap::Unlink(Node& node) {
  Link* path[kLevels];
  Floor(node.start - 1, path);
  for (int i = node.levels - 1; i >= 0; --i)
    path[i]->store(node.links()[i].load());
  node.next_removed = std::exchange(removed_[phase_.load()], &node);
  Reclaim();
}

// A node is freed at the second change of phase after its removal. By then each
// of the two counts has been seen at 0, so no search still holds it.
void CodeMap::Reclaim() {
  for (int i = 0; i < 2; ++i) {
    const uint32_t next = phase_.load() ^ 1;
    if (searches_[next].load() != 0) return;
    Free(removed_[next]);
    phase_.store(next);
  }
}

void CodeMap::Free(Node*& list) {
  while (list != nullptr) {
    Node* const node = std::exchange(list, list->next_removed);
    const size_t cost = Node::Cost(node->levels, node->row_count);
    bytes_ -= cost;
    if (memory_ != nullptr) memory_->Release(cost);
    ::operator delete(node);
  }
}

}  // namespace jfrw::native
