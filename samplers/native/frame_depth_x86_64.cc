#include "samplers/native/frame_depth_x86_64.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <new>

#include "samplers/native/instruction_x86_64.h"

namespace jfrw::native {
namespace {

constexpr int32_t kUnbounded = FrameDepth::kUnbounded;
constexpr uint8_t kEncodedR11 = 11;

// The depths that some paths have. It is empty where they have no frame.
struct Range {
  static Range Exactly(int64_t depth) { return Range{0, 0}.Plus(depth); }

  bool empty() const { return least > most; }
  Range Plus(int64_t bytes) const {
    if (empty()) return *this;
    const auto add = [&](int32_t depth) {
      return static_cast<int32_t>(
          std::clamp<int64_t>(depth + bytes, 0, kUnbounded));
    };
    return {add(least), most == kUnbounded ? most : add(most)};
  }
  Range Join(Range other) const {
    return {std::min(least, other.least), std::max(most, other.most)};
  }
  bool operator==(const Range&) const = default;

  int32_t least = INT32_MAX;
  int32_t most = INT32_MIN;
};

// A data-flow analysis over the function's blocks.
class Analysis {
 public:
  // NOLINTNEXTLINE(*-member-init): the lists are written before they are read.
  Analysis(CodeReader& code, Extent function, Extent cold_part, uintptr_t pc)
      : code_(code), function_(function), cold_part_(cold_part), pc_(pc) {}

  std::optional<FrameDepth> Run() {
    Reach(function_.begin, {});
    Drain();
    // The cases of a switch and the landing pads of exceptions are no direct
    // jump's target. They start after code that does not fall through.
    if (has_switch_ || at_pc_.empty()) {
      is_certain_ = false;
      const Range depth = elsewhere_.empty() ? at_first_call_ : elsewhere_;
      while (gap_count_ > 0 && budget_ > 0 && !depth.empty()) {
        const uintptr_t start = AfterPadding(gaps_[--gap_count_]);
        if (BlockAt(start).offset == 0) Reach(start, depth);
        Drain();
      }
    }
    if (budget_ <= 0) return FrameDepth{};
    if (at_pc_.empty()) return std::nullopt;
    return FrameDepth{at_pc_.least, at_pc_.most, is_certain_};
  }

 private:
  static constexpr size_t kSlots = 4096;
  static constexpr size_t kMostBlocks = 3 * kSlots / 4;

  struct Block {
    int32_t offset = 0;  // See OffsetOf(); 0 in a free slot.
    Range depth;
    uint8_t changes = 0;
    bool is_pending = false;
  };

  bool IsInside(uintptr_t address) const {
    return function_.Holds(address) || cold_part_.Holds(address);
  }
  // Not 0, for an address that is inside.
  int32_t OffsetOf(uintptr_t address) const {
    const auto offset = static_cast<int32_t>(address - function_.begin);
    return offset >= 0 ? offset + 1 : offset;
  }

  // A free slot if no known block starts there.
  Block& BlockAt(uintptr_t address) {
    size_t slot = address * 0x9E3779B97F4A7C15 >> 52;
    while (blocks_[slot].offset != 0 &&
           blocks_[slot].offset != OffsetOf(address)) {
      slot = (slot + 1) % kSlots;
    }
    return blocks_[slot];
  }

  void Reach(uintptr_t address, Range depth) {
    if (!IsInside(address)) {
      // With a frame it is no tail call, and that code may come back.
      is_certain_ = is_certain_ && depth.empty();
      elsewhere_ = elsewhere_.Join(depth);
      return;
    }
    Block& block = BlockAt(address);
    const Range joined = block.depth.Join(depth);
    if (block.offset != 0 && joined == block.depth) return;
    if (block.offset == 0 && ++block_count_ > kMostBlocks) {
      budget_ = 0;
      return;
    }
    // A loop that moves the stack pointer would widen the range for ever.
    constexpr uint8_t kMostChanges = 8;
    block.offset = OffsetOf(address);
    block.depth =
        ++block.changes > kMostChanges ? Range{0, kUnbounded} : joined;
    if (!block.is_pending) pending_[pending_count_++] = &block - blocks_;
    block.is_pending = true;
  }

  void Drain() {
    while (pending_count_ > 0 && budget_ > 0) {
      Block& block = blocks_[pending_[--pending_count_]];
      block.is_pending = false;
      RunBlock(function_.begin + block.offset - (block.offset > 0 ? 1 : 0),
               block.depth);
    }
  }

  uintptr_t AfterPadding(uintptr_t address) {
    for (; IsInside(address) && --budget_ > 0;) {
      const Instruction next = code_.Decode(address);
      if (next.opcode != 0x90 && next.opcode != 0xCC &&
          next.opcode != Instruction::kTwoByte + 0x1F) {
        break;
      }
      address += next.size;
    }
    return IsInside(address) ? address : function_.begin;
  }

  void RunBlock(uintptr_t address, Range depth) {
    Range r11;  // Its depth, where it ends a loop that probes each page.
    bool ends_probes = false;
    while (--budget_ > 0) {
      if (address == pc_) at_pc_ = at_pc_.Join(depth);
      const Instruction next = code_.Decode(address);
      if (next.size == 0) {
        is_certain_ = false;
        return;
      }
      address += next.size;
      if (next.IsBranch() && ends_probes) {
        depth = r11;
      } else if (next.IsBranch() || next.IsJump()) {
        Reach(address + next.immediate, depth);
      } else if (next.IsIndirectJump() && !depth.empty()) {
        has_switch_ = true;
        elsewhere_ = elsewhere_.Join(depth);
      } else if (next.IsCall() && at_first_call_.empty()) {
        at_first_call_ = depth;
      } else if (next.IsCall() && !depth.empty() && depth != at_first_call_) {
        // If it never returns, the next instruction has another depth.
        is_certain_ = false;
      }
      if (!next.FallsThrough()) {
        if (gap_count_ < std::size(gaps_)) gaps_[gap_count_++] = address;
        return;
      }
      ends_probes = !r11.empty() && ComparesRspWithR11(next);
      r11 = R11After(next, r11, depth);
      depth = DepthAfter(next, depth);
      // A call that never returns may be the last instruction.
      if (address == pc_) at_pc_ = at_pc_.Join(depth);
      if (!IsInside(address)) return;
      if (BlockAt(address).offset != 0) return Reach(address, depth);
    }
  }

  static bool ComparesRspWithR11(const Instruction& next) {
    return (next.opcode == 0x39 || next.opcode == 0x3B) && !next.in_memory &&
           std::min(next.reg, next.base) == kEncodedRsp &&
           std::max(next.reg, next.base) == kEncodedR11;
  }

  // The immediate's operation on a register, by its extension, or -1.
  static int OperationOn(const Instruction& next, uint8_t number) {
    return (next.opcode == 0x81 || next.opcode == 0x83) && !next.in_memory &&
                   next.base == number
               ? next.reg & 7
               : -1;
  }
  static constexpr int kAdd = 0;
  static constexpr int kAnd = 4;
  static constexpr int kSubtract = 5;

  static bool IsLea(const Instruction& next, uint8_t to, uint8_t from) {
    return next.opcode == 0x8D && next.reg == to && next.base == from;
  }

  static Range R11After(const Instruction& next, Range r11, Range depth) {
    if (next.IsMove(kEncodedR11, kEncodedRsp)) return depth;
    if (IsLea(next, kEncodedR11, kEncodedRsp))
      return depth.Plus(-int64_t{next.displacement});
    if (OperationOn(next, kEncodedR11) == kSubtract)
      return r11.Plus(next.immediate);
    return next.Writes(kEncodedR11) || next.IsCall() ? Range() : r11;
  }

  static Range DepthAfter(const Instruction& next, Range depth) {
    if (next.IsMove(kEncodedRbp, kEncodedRsp)) return Range::Exactly(0);
    if (IsLea(next, kEncodedRbp, kEncodedRsp) && next.displacement >= 0)
      return Range::Exactly(next.displacement);
    const bool pops_rbp = next.opcode == 0x5D && next.base == kEncodedRbp;
    if (depth.empty() || next.opcode == 0xC9 || pops_rbp ||
        next.Writes(kEncodedRbp)) {
      return {};
    }
    if (next.IsPush()) return depth.Plus(8);
    if (next.IsPop()) return depth.Plus(-8);
    if (!next.Writes(kEncodedRsp)) return depth;
    switch (OperationOn(next, kEncodedRsp)) {
      case kAdd:
        return depth.Plus(-next.immediate);
      case kSubtract:
        return depth.Plus(next.immediate);
      case kAnd:
        return depth.Join(depth.Plus(-next.immediate - 8));
      default:
        break;
    }
    if (IsLea(next, kEncodedRsp, kEncodedRsp))
      return depth.Plus(-int64_t{next.displacement});
    if (IsLea(next, kEncodedRsp, kEncodedRbp))
      return Range::Exactly(-int64_t{next.displacement});
    if (next.IsMove(kEncodedRsp, kEncodedRbp)) return Range::Exactly(0);
    const bool subtracts = next.opcode == 0x29 || next.opcode == 0x2B;
    return {subtracts ? depth.least : 0, kUnbounded};
  }

  CodeReader& code_;
  const Extent function_;
  const Extent cold_part_;
  const uintptr_t pc_;
  Range at_pc_;
  Range elsewhere_;  // At the jumps that cannot be followed.
  Range at_first_call_;
  bool has_switch_ = false;
  bool is_certain_ = true;
  int budget_ = 100'000;  // Instructions.
  size_t block_count_ = 0;
  size_t pending_count_ = 0;
  size_t gap_count_ = 0;
  Block blocks_[kSlots];  // Hashed by address.
  uint16_t pending_[kMostBlocks];
  uintptr_t gaps_[1024];
};

}  // namespace

std::optional<FrameDepth> FrameDepthAt(CodeReader& code, Extent function,
                                       Extent cold_part,
                                       uintptr_t pc) noexcept {
  const std::unique_ptr<Analysis> analysis(
      new (std::nothrow) Analysis(code, function, cold_part, pc));
  return analysis != nullptr ? analysis->Run() : FrameDepth();
}

}  // namespace jfrw::native
