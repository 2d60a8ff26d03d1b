#include "samplers/jvm/hotspot/code_cache.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "samplers/jvm/hotspot/fault_guard.h"

namespace jfrw::jvm {

bool CodeBlob::IsNmethod() const noexcept {
  if (layout_.blob.kind >= 0) {
    return Load<uint8_t>(address_ + layout_.blob.kind) ==
           layout_.blob.nmethod_kind;
  }
  return std::strcmp(name(), "nmethod") == 0 ||
         std::strcmp(name(), "native nmethod") == 0;
}

bool CodeBlob::IsUpcallStub() const noexcept {
  constexpr std::string_view kName = "upcall_stub";
  return std::strncmp(name(), kName.data(), kName.size()) == 0;
}

bool CodeBlob::InStubs(uintptr_t pc) const noexcept {
  if (pc >= Locate(address_, layout_.nmethod.stubs)) return true;
  // Graal puts its handlers at the end of the body. A native wrapper has none.
  const uintptr_t handler = Locate(address_, layout_.nmethod.deopt_handler);
  return pc >= handler && handler > code_begin();
}

CodeBlob::PcDesc CodeBlob::FindPcDescAtOrAfter(uintptr_t pc) const noexcept {
  const auto [size, pc_field, scope_field] = layout_.pc_desc;
  const auto wanted = static_cast<int64_t>(pc - code_begin());
  uintptr_t first = Locate(address_, layout_.nmethod.pcs);
  const uintptr_t end = Locate(address_, layout_.nmethod.pcs_end);
  for (size_t count = end > first ? (end - first) / size : 0; count > 0;) {
    const size_t half = count / 2;
    if (Load<int32_t>(first + half * size + pc_field) < wanted) {
      first += (half + 1) * size;
      count -= half + 1;
    } else {
      count = half;
    }
  }
  if (first + size > end) return {};
  return {Load<uint32_t>(first + scope_field),
          Load<int32_t>(first + pc_field) == wanted};
}

CodeBlob::ScopeDesc CodeBlob::DecodeScopeDesc(uint32_t scope) const noexcept {
  CompressedReadStream in(Locate(address_, layout_.nmethod.scopes) + scope,
                          layout_.excluded_bytes);
  const uint32_t outer = in.Unsigned();
  const uintptr_t index = in.Unsigned();    // From 1.
  const uint32_t position = in.Unsigned();  // 0 is the method's entry.
  return {outer,
          index == 0 ? 0
                     : Load(Locate(address_, layout_.nmethod.metadata) +
                            8 * (index - 1)),
          static_cast<uint16_t>(
              position == 0 || position > 0x10000 ? 0 : position - 1)};
}

CodeCache::CodeCache(const Layout& layout)
    : layout_(layout), call_stub_return_(Load(layout.code.call_stub_return)) {
  const auto& code = layout.code;
  const uintptr_t queue = Load(code.interpreter);
  interpreter_.begin = Load(queue + code.queue_buffer);
  interpreter_.end =
      interpreter_.begin + Load<int32_t>(queue + code.queue_limit);
  if (code.heap != 0) {
    AddHeap(Load(code.heap));
    return;
  }
  const uintptr_t array = Load(code.heaps);
  const size_t count = Load<int32_t>(array + code.array_length);
  for (size_t i = 0; i < std::min(count, std::size(heaps_)); ++i) {
    AddHeap(Load(Load(array + code.array_data) + 8 * i));
  }
}

void CodeCache::AddHeap(uintptr_t heap) {
  const auto& code = layout_.code;
  const uintptr_t memory = heap + code.heap_memory;
  const Extent reserved{Load(memory + code.space_low),
                        Load(memory + code.space_limit)};
  heaps_[heap_count_++] = {reserved, memory + code.space_high,
                           Load(heap + code.heap_segment_map + code.space_low),
                           Load<int32_t>(heap + code.heap_segment_shift)};
  all_ = {std::min(all_.begin, reserved.begin),
          std::max(all_.end, reserved.end)};
}

CodeBlob CodeCache::Find(uintptr_t pc) const noexcept {
  constexpr uint8_t kFreeSegment = 0xFF;
  for (const Heap& heap : std::span(heaps_, heap_count_)) {
    if (!heap.reserved.Holds(pc) || pc >= Load(heap.committed_end_field))
      continue;
    // A segment's byte in the segment map is a distance back towards the first
    // segment of its HeapBlock.
    uintptr_t segment = (pc - heap.reserved.begin) >> heap.segment_shift;
    uint8_t back = 0;
    while ((back = Load<uint8_t>(heap.segment_map + segment)) != 0 &&
           back != kFreeSegment && back <= segment) {
      segment -= back;
    }
    const CodeBlob blob(layout_, heap.reserved.begin +
                                     (segment << heap.segment_shift) +
                                     layout_.code.block_header_size);
    if (back == 0 &&
        Load<uint8_t>(blob.address() + layout_.code.block_used) != 0 &&
        blob.extent().Holds(pc)) {
      return blob;
    }
  }
  return {layout_, 0};
}

void CodeCache::ForEachNmethod(
    absl::FunctionRef<bool(const CodeBlob&)> visit) const {
  bool more = true;
  for (const Heap& heap : std::span(heaps_, heap_count_)) {
    const size_t segments =
        (Load(heap.committed_end_field) - heap.reserved.begin) >>
        heap.segment_shift;
    for (size_t segment = 0; more && segment < segments; ++segment) {
      if (Load<uint8_t>(heap.segment_map + segment) != 0) continue;
      Guarded(nullptr, [&] {
        const CodeBlob blob =
            Find(heap.reserved.begin + (segment << heap.segment_shift) +
                 layout_.code.block_header_size);
        if (blob && blob.IsNmethod() &&
            blob.extent().Holds(blob.code_begin())) {
          more = visit(blob);
        }
      });
    }
  }
}

}  // namespace jfrw::jvm
