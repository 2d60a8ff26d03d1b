#include "samplers/jvm/hotspot/lookahead_x86_64.h"

#include <iterator>

namespace jfrw::jvm {

Lookahead::Lookahead(native::Cursor& cursor, native::Extent code,
                     int max_unchanged_steps) noexcept
    : cursor_(cursor),
      code_(code),
      max_unchanged_steps_(max_unchanged_steps),
      pc_(cursor.pc) {
  // DWARF's number for each register's encoding.
  static constexpr uint8_t kNumbers[] = {0, 2, 1,  3,  7,  6,  4,  5,
                                         8, 9, 10, 11, 12, 13, 14, 15};
  for (size_t i = 0; i < std::size(kNumbers); ++i)
    registers_[i] = cursor.Get(kNumbers[i]);
}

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
  // Interrupted code may still use the red zone, the 128 bytes below its stack
  // pointer.
  if (address >= cursor_.sp - 128) cursor_.Read(address, word);
  return word;
}

void Lookahead::Store(uintptr_t address, uintptr_t value) noexcept {
  if (!OnStack(address)) return;
  const size_t i = WriteTo(address);
  // The first writes matter most: they save the frame pointer.
  if (i == std::size(writes_)) return;
  if (i == write_count_) ++write_count_;
  writes_[i] = {static_cast<int32_t>(address - cursor_.sp), value};
}

uintptr_t Lookahead::Pop() noexcept {
  popped_end_ = registers_[kRsp] += 8;
  return popped_ = Word(popped_end_ - 8);
}

Lookahead::Event Lookahead::Run() noexcept {
  constexpr int kMaxSteps = 2000;
  while (unchanged_steps_++ < max_unchanged_steps_) {
    if (++steps_ > kMaxSteps || !code_.Holds(pc_)) return Event::kCannotFollow;
    const auto instruction =
        Instruction::Decode(reinterpret_cast<const uint8_t*>(pc_));
    if (instruction.size == 0) return Event::kCannotFollow;
    pc_ += instruction.size;
    const uintptr_t sp = registers_[kRsp];
    std::optional<Event> event = Branch(instruction);
    if (!event) event = Move(instruction);
    if (registers_[kRsp] != sp) unchanged_steps_ = 0;
    if (event) return *event;
  }
  return Event::kStackPointerUnchanged;
}

std::optional<Lookahead::Event> Lookahead::Branch(
    const Instruction& instruction) noexcept {
  constexpr uint16_t kTwoByte = Instruction::kTwoByte;
  const uint16_t opcode = instruction.opcode;
  const uintptr_t target = pc_ + instruction.immediate;
  if ((opcode & ~0xF) == 0x70 || (opcode & ~0xF) == kTwoByte + 0x80) {
    // Falling through exits most loops. In the others, branch pseudo-randomly.
    branch_random_ *= 0x9E3779B1;
    if (branch_random_ >> 31 != 0 && code_.Holds(target)) pc_ = target;
    return std::nullopt;
  }
  switch (opcode) {
    case 0xC3:
      return Event::kReturn;
    case 0xE8:
      return Event::kCall;
    case 0xE9:
    case 0xEB:
      if (!code_.Holds(target)) return Event::kJumpOut;
      if (target < pc_ && steps_ > 200) branch_random_ |= 1;
      pc_ = target;
      return std::nullopt;
    case 0xCC:
    case 0xF4:
    case kTwoByte + 0x0B:
      return Event::kCannotFollow;
    case 0xFF:
      if (instruction.reg == 2) return Event::kCall;
      if (instruction.reg != 4) return std::nullopt;
      if (instruction.in_memory) return Event::kJumpThroughMemory;
      jump_target_ = registers_[instruction.base];
      return Event::kJumpToRegister;
    default:
      return std::nullopt;
  }
}

std::optional<Lookahead::Event> Lookahead::Move(
    const Instruction& instruction) noexcept {
  uintptr_t& sp = registers_[kRsp];
  uintptr_t& reg = registers_[instruction.reg];
  uintptr_t& base = registers_[instruction.base];
  const uintptr_t address = base + instruction.displacement;
  const bool direct = !instruction.in_memory;
  const uint16_t opcode = instruction.opcode;
  if ((opcode & ~7) == 0x50 || opcode == 0x68 || opcode == 0x6A ||
      opcode == 0x9C || (opcode == 0xFF && instruction.reg == 6)) {  // push
    const uintptr_t value = opcode < 0x58    ? base
                            : opcode == 0xFF ? Word(address)
                                             : 0;
    Store(sp -= 8, value);
  } else if ((opcode & ~7) == 0x58) {
    base = Pop();
  } else if (opcode == 0x9D || opcode == 0x8F) {
    Pop();
  } else if (opcode == 0xC9) {
    sp = registers_[kRbp];
    registers_[kRbp] = Pop();
    return Event::kLeave;
  } else if (!instruction.wide) {
    return std::nullopt;
  } else if (direct && (opcode == 0x89 || opcode == 0x8B)) {
    uintptr_t& to = opcode == 0x89 ? base : reg;
    const uintptr_t& from = opcode == 0x89 ? reg : base;
    to = from;
    if (&to == &registers_[kRbp] && &from == &sp) return Event::kEnter;
  } else if (opcode == 0x89) {
    Store(address, reg);
  } else if (opcode == 0x8B) {
    reg = Word(address);
  } else if (opcode == 0x8D && !direct) {
    reg = address;
  } else if (direct && (opcode == 0x81 || opcode == 0x83)) {
    if (instruction.reg == 0) base += instruction.immediate;
    if (instruction.reg == 4) base &= instruction.immediate;
    if (instruction.reg == 5) base -= instruction.immediate;
  }
  return std::nullopt;
}

}  // namespace jfrw::jvm
