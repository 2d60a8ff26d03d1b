#include "samplers/jvm/hotspot/lookahead_aarch64.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

namespace jfrw::jvm::aarch64 {
namespace {

constexpr uint32_t Bits(uint32_t word, int low, int count) {
  return word >> low & ((1U << count) - 1);
}
constexpr bool Bit(uint32_t word, int position) {
  return Bits(word, position, 1) != 0;
}
// Sign-extended, for arithmetic that wraps.
constexpr uintptr_t SignedBits(uint32_t word, int low, int count) {
  return static_cast<int32_t>(word << (32 - low - count)) >> (32 - count);
}

// The register fields, by the names in Arm's manual. Rt is where Rd is.
constexpr uint8_t Rd(uint32_t word) { return Bits(word, 0, 5); }
constexpr uint8_t Rn(uint32_t word) { return Bits(word, 5, 5); }
constexpr uint8_t Rt2(uint32_t word) { return Bits(word, 10, 5); }
constexpr uint8_t Rm(uint32_t word) { return Bits(word, 16, 5); }

// The immediate of a logical instruction: a rotated run of ones, repeated.
uint64_t LogicalImmediate(uint32_t word) {
  const uint32_t sizes = Bits(word, 22, 1) << 6 | Bits(~word, 10, 6);
  if (sizes < 2) return 0;
  const uint32_t size = std::bit_floor(sizes);
  uint64_t mask = ~uint64_t{0} >> (63 - (Bits(word, 10, 6) & (size - 1)));
  for (uint32_t width = size; width < 64; width *= 2) mask |= mask << width;
  return std::rotr(mask, static_cast<int>(Bits(word, 16, 6)));
}

uintptr_t AddOrSubtract(uint32_t word, uintptr_t first, uintptr_t second) {
  return Bit(word, 30) ? first - second : first + second;
}

}  // namespace

bool Lookahead::OnStack(uintptr_t address) const noexcept {
  constexpr uintptr_t kReach = 1 << 20;
  return address - (cursor_.sp - kReach) < 2 * kReach;
}

size_t Lookahead::WriteTo(uintptr_t address) const noexcept {
  size_t i = 0;
  while (i < write_count_ && cursor_.sp + writes_[i].place != address) ++i;
  return i;
}

uintptr_t Lookahead::Word(uintptr_t address) noexcept {
  if (!OnStack(address)) return 0;
  if (const size_t i = WriteTo(address); i < write_count_)
    return writes_[i].value;
  uintptr_t word = 0;
  // There is no red zone: the signal has overwritten what lay below sp.
  if (address >= cursor_.sp) cursor_.Read(address, word);
  return word;
}

void Lookahead::Store(uintptr_t address, uintptr_t value) noexcept {
  // A stub that replaces its return address with an unknown one still has the
  // same caller.
  if (value == 0 || !OnStack(address)) return;
  const size_t i = WriteTo(address);
  // The first writes matter most: they save x29 and x30.
  if (i == std::size(writes_)) return;
  if (i == write_count_) ++write_count_;
  writes_[i] = {static_cast<int32_t>(address - cursor_.sp), value};
}

Lookahead::Event Lookahead::Run() noexcept {
  constexpr int kMaxSteps = 4000;
  while (unchanged_steps_++ < max_unchanged_steps_) {
    if (++steps_ > kMaxSteps || !code_.Holds(pc_, 4) || pc_ % 4 != 0)
      return Event::kCannotFollow;
    const auto word = *reinterpret_cast<const uint32_t*>(pc_);
    pc_ += 4;
    const uintptr_t sp = registers_[kSp];
    const uint32_t group = Bits(word, 25, 4);
    std::optional<Event> event;
    if (group == 0) {
      event = Trap();
    } else if ((group & 0b1110) == 0b1000) {
      event = ComputeWithImmediate(word);
    } else if ((group & 0b1110) == 0b1010) {
      event = Branch(word);
    } else if ((group & 0b0101) == 0b0100) {
      Transfer(word);
    } else if ((group & 0b0111) == 0b0101) {
      event = ComputeWithRegisters(word);
    }
    if (registers_[kSp] != sp) unchanged_steps_ = 0;
    if (event) return *event;
  }
  return Event::kStackPointerUnchanged;
}

bool Lookahead::TakeLastBranch() noexcept {
  const Fork fork = std::exchange(fork_, {});
  if (fork.pc == 0) return false;
  pc_ = fork.pc;
  registers_[kSp] = fork.sp;
  registers_[kFp] = fork.fp;
  registers_[kLr] = fork.lr;
  return true;
}

std::optional<Lookahead::Event> Lookahead::Trap() noexcept {
  if (TakeLastBranch()) return std::nullopt;
  return Event::kCannotFollow;
}

void Lookahead::BranchConditionally(uintptr_t target) noexcept {
  if (!code_.Holds(target)) return;
  // Falling through exits most loops. In the others, branch pseudo-randomly.
  branch_random_ *= 0x9E3779B1;
  if (branch_random_ >> 31 != 0) std::swap(pc_, target);
  fork_ = {target, registers_[kSp], registers_[kFp], registers_[kLr]};
}

std::optional<Lookahead::Event> Lookahead::Jump(uintptr_t target,
                                                uint8_t source) noexcept {
  if (!code_.Holds(target)) {
    target_ = target;
    source_ = source;
    return Event::kJump;
  }
  if (target < pc_ && steps_ > 200) branch_random_ |= 1;
  pc_ = target;
  return std::nullopt;
}

Lookahead::Event Lookahead::Call() noexcept {
  constexpr size_t kFirstCalleeSaved = 19;
  std::fill_n(registers_.begin(), kFirstCalleeSaved, 0);
  registers_[kLr] = 0;
  return Event::kCall;
}

std::optional<Lookahead::Event> Lookahead::Branch(uint32_t word) noexcept {
  // HotSpot puts this trap at the entry of an nmethod that must not be entered,
  // and its signal handler jumps to the runtime.
  constexpr uint32_t kNotEntrant = 0xD4BBD5A1;
  const uintptr_t here = pc_ - 4;
  if (word == kNotEntrant) return Jump(0, kNone);
  if (word >> 26 == 0b000101)  // b
    return Jump(here + 4 * SignedBits(word, 0, 26), kNone);
  if (word >> 26 == 0b100101) return Call();  // bl
  if (word >> 24 == 0xD4) return Trap();
  if (word >> 24 == 0x54 || Bits(word, 25, 6) == 0b011010) {  // b.cond, cbz
    BranchConditionally(here + 4 * SignedBits(word, 5, 19));
  } else if (Bits(word, 25, 6) == 0b011011) {  // tbz
    BranchConditionally(here + 4 * SignedBits(word, 5, 14));
  } else if (word >> 21 == 0b11010110000) {  // br
    return Jump(Operand(Rn(word)), Rn(word));
  } else if (word >> 21 == 0b11010110001) {  // blr
    return Call();
  } else if (word >> 21 == 0b11010110010) {  // ret, retaa
    source_ = Rn(word) == kSp ? uint8_t{kLr} : Rn(word);
    target_ = registers_[source_];
    return Event::kReturn;
  }
  return std::nullopt;
}

std::optional<Lookahead::Event> Lookahead::SetResult(uint32_t word,
                                                     uintptr_t value,
                                                     uint8_t source,
                                                     bool may_be_sp) noexcept {
  const uint8_t to = Rd(word);
  if (to == kSp && !may_be_sp) return std::nullopt;
  registers_[to] = Bit(word, 31) ? value : static_cast<uint32_t>(value);
  if (to == kFp && source == kSp) return Event::kEnter;
  if (to != kSp || source == kSp) return std::nullopt;
  source_ = source;
  return Event::kSetSp;
}

std::optional<Lookahead::Event> Lookahead::ComputeWithImmediate(
    uint32_t word) noexcept {
  const uint32_t operation = Bits(word, 29, 2);
  switch (Bits(word, 23, 3)) {
    case 0b000:
    case 0b001: {  // adr, adrp
      const uintptr_t distance = SignedBits(word, 5, 19) << 2 | operation;
      const uintptr_t here = pc_ - 4;
      Set(Rd(word),
          Bit(word, 31) ? ((here >> 12) + distance) << 12 : here + distance);
      return std::nullopt;
    }
    case 0b010: {  // add, sub
      const uintptr_t amount = Bits(word, 10, 12) << (Bit(word, 22) ? 12 : 0);
      return SetResult(word, AddOrSubtract(word, registers_[Rn(word)], amount),
                       Rn(word), !Bit(word, 29));
    }
    case 0b100: {  // and, orr, eor, ands
      const uintptr_t value = Operand(Rn(word));
      const uintptr_t mask = LogicalImmediate(word);
      return SetResult(word,
                       operation == 1   ? value | mask
                       : operation == 2 ? value ^ mask
                                        : value & mask,
                       Rn(word) == kSp ? uint8_t{kNone} : Rn(word),
                       operation != 3);
    }
    case 0b101: {  // movn, movz, movk
      const uint32_t shift = 16 * Bits(word, 21, 2);
      uintptr_t value = uintptr_t{Bits(word, 5, 16)} << shift;
      if (operation == 0) value = ~value;
      if (operation == 3)
        value |= Operand(Rd(word)) & ~(uintptr_t{0xFFFF} << shift);
      return SetResult(word, value, kNone, false);
    }
    default:
      return SetResult(word, 0, kNone, false);
  }
}

std::optional<Lookahead::Event> Lookahead::ComputeWithRegisters(
    uint32_t word) noexcept {
  // A conditional compare has no Rd. Signing an address does not move it.
  if (Bits(word, 21, 8) == 0b11010010 || word >> 16 == 0xDAC1)
    return std::nullopt;
  uintptr_t second = Operand(Rm(word));
  if ((word & 0x7FE0FFE0) == 0x2A0003E0)  // mov
    return SetResult(word, second, kNone, false);
  if (Bits(word, 24, 5) != 0b01011) return SetResult(word, 0, kNone, false);
  if (!Bit(word, 21)) {  // add or sub, shifted. An asr counts as an lsr.
    const uint32_t shift = Bits(word, 10, 6);
    second = Bits(word, 22, 2) == 0 ? second << shift : second >> shift;
    return SetResult(word, AddOrSubtract(word, Operand(Rn(word)), second),
                     kNone, false);
  }
  // add or sub, extended.
  const uint32_t unused = 64 - (8 << Bits(word, 13, 2));
  second <<= unused;
  second = Bit(word, 15) ? static_cast<intptr_t>(second) >> unused
                         : second >> unused;
  return SetResult(
      word,
      AddOrSubtract(word, registers_[Rn(word)], second << Bits(word, 10, 3)),
      Rn(word), !Bit(word, 29));
}

void Lookahead::Move(uint8_t number, uintptr_t address, bool load,
                     bool whole) noexcept {
  if (load) {
    Set(number, whole ? Word(address) : 0);
  } else if (whole) {
    Store(address, Operand(number));
  }
}

void Lookahead::Transfer(uint32_t word) noexcept {
  if (Bits(word, 28, 2) == 0b10) {
    TransferPair(word);
  } else if (Bits(word, 28, 2) == 0b11) {
    TransferOne(word);
  } else if (Bit(word, 26)) {
    TransferVectors(word);
  } else if (Bit(word, 28) || Bit(word, 22)) {
    Set(Rd(word), 0);  // A literal, or an exclusive or ordered load.
  }
}

void Lookahead::TransferPair(uint32_t word) noexcept {
  const bool vector = Bit(word, 26);
  const uint32_t scale = 2 + (vector ? word >> 30 : word >> 31);
  uintptr_t& base = registers_[Rn(word)];
  const uintptr_t moved = base + (SignedBits(word, 15, 7) << scale);
  const bool post_index = Bits(word, 23, 2) == 0b01;
  const uintptr_t address = post_index ? base : moved;
  if (Bit(word, 23)) base = moved;
  if (vector) return;
  Move(Rd(word), address, Bit(word, 22), scale == 3);
  Move(Rt2(word), address + 8, Bit(word, 22), scale == 3);
}

void Lookahead::TransferOne(uint32_t word) noexcept {
  const bool whole = word >> 30 == 3;
  const uint32_t operation = Bits(word, 22, 2);
  uintptr_t& base = registers_[Rn(word)];
  uintptr_t address = 0;  // Unknown with a register as the offset.
  bool load = operation != 0;
  if (Bit(word, 24)) {
    address = base + 8 * uintptr_t{Bits(word, 10, 12)};
  } else if (!Bit(word, 21)) {
    const uintptr_t moved = base + SignedBits(word, 12, 9);
    address = Bits(word, 10, 2) == 0b01 ? base : moved;
    if (Bit(word, 10)) base = moved;
  } else if (Bits(word, 10, 2) == 0) {
    load = true;  // An atomic operation gives the old value.
  }
  const bool prefetch = whole && operation == 2;
  if (!Bit(word, 26) && !prefetch) Move(Rd(word), address, load, whole);
}

// HotSpot saves vector registers with st1 and ld1, which then move their base.
void Lookahead::TransferVectors(uint32_t word) noexcept {
  if (Bits(word, 23, 7) != 0b0011001) return;
  // How many registers each opcode transfers.
  static constexpr uint8_t kCounts[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
  const uintptr_t bytes = kCounts[Bits(word, 12, 4)] << (Bit(word, 30) ? 4 : 3);
  registers_[Rn(word)] += Rm(word) == kSp ? bytes : registers_[Rm(word)];
}

}  // namespace jfrw::jvm::aarch64
