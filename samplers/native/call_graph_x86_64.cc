#include "samplers/native/call_graph_x86_64.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <span>

namespace jfrw::native {
namespace {

constexpr uint8_t kCall = 0xE8;

// A piece of a module's segment.
struct Chunk {
  template <typename T>
  T At(size_t i) const {
    T value = 0;
    std::memcpy(&value, &bytes[i], sizeof value);
    return value;
  }
  // These take `i` for the position of a 32-bit operand, which may be wrong.
  uintptr_t Target(size_t i) const { return address + i + 4 + At<int32_t>(i); }
  bool IsJump(size_t i) const {
    return bytes[i - 1] == 0xE9 ||
           (bytes[i - 2] == 0x0F && bytes[i - 1] >> 4 == 8);
  }
  bool IsLea(size_t i) const {
    return bytes[i - 2] == 0x8D && (bytes[i - 1] & 0xC7) == 0x05;
  }

  std::span<const uint8_t> bytes;
  uintptr_t address;
  bool is_code;
};

// Shows `visit` all that the module has loaded from its file, in chunks that
// overlap. False if that returns false, or the module is too large to read.
template <typename Visit>
bool AllChunks(ForeignMemory& memory, const Module& module, Visit visit) {
  Elf64_Ehdr header;
  Elf64_Phdr table[32];
  if (!memory.Copy(&header, module.header, sizeof header) ||
      header.e_phnum > std::size(table) ||
      header.e_phoff >= internal::kPageBytes ||
      !memory.Copy(table, module.header + header.e_phoff,
                   header.e_phnum * sizeof(Elf64_Phdr))) {
    return false;
  }
  const std::span segments(table, header.e_phnum);
  uint64_t total = 0;
  for (const Elf64_Phdr& segment : segments)
    total += segment.p_type == PT_LOAD ? segment.p_filesz : 0;
  if (total > 32 << 20) return false;
  for (const Elf64_Phdr& segment : segments) {
    constexpr size_t kOverlap = 8;
    for (size_t done = 0; segment.p_type == PT_LOAD && done < segment.p_filesz;
         done += ForeignMemory::kMostKept - kOverlap) {
      const uintptr_t address = module.bias + segment.p_vaddr + done;
      const size_t size =
          std::min(segment.p_filesz - done, ForeignMemory::kMostKept);
      const auto* const bytes =
          reinterpret_cast<const uint8_t*>(memory.Keep(address, size));
      if (bytes == nullptr ||
          !visit(
              Chunk{{bytes, size}, address, (segment.p_flags & PF_X) != 0})) {
        return false;
      }
    }
  }
  return true;
}

// As in a pointer, a relocation, an exported symbol, a `lea` or a tail call.
bool MayReferTo(const Chunk& chunk, uintptr_t function, uintptr_t bias) {
  for (size_t i = -chunk.address % 8; i + 8 <= chunk.bytes.size(); i += 8) {
    const auto word = chunk.At<uintptr_t>(i);
    if (word == function || word == function - bias) return true;
  }
  constexpr uint8_t kShortJump = 0xEB;
  for (size_t i = 2; chunk.is_code && i + 4 <= chunk.bytes.size(); ++i) {
    if (chunk.At<uint32_t>(i) == function ||
        (chunk.Target(i) == function && (chunk.IsJump(i) || chunk.IsLea(i))) ||
        (chunk.bytes[i - 1] == kShortJump &&
         chunk.address + i + 1 + chunk.At<int8_t>(i) == function)) {
      return true;
    }
  }
  return false;
}

}  // namespace

uintptr_t CallGraph::TargetOfCall(uintptr_t address) noexcept {
  const Instruction call = code_.Decode(address - 5);
  return call.opcode == kCall && call.size == 5 ? address + call.immediate : 0;
}

uintptr_t CallGraph::ThroughPlt(uintptr_t address) {
  uint8_t bytes[16];
  code_.Copy(address, bytes);
  if (!IsJumpStub(bytes)) return address;
  const uint8_t* const jump = std::ranges::find(bytes, 0xFF);
  const Instruction next = Instruction::Decode(jump);
  uintptr_t target = 0;
  memory_.Copy(&target,
               address + (jump - bytes) + next.size + next.displacement,
               sizeof target);
  return target;
}

bool CallGraph::MayLeadTo(uintptr_t address, Extent callee) noexcept {
  Extent reached[16];
  size_t count = 0;
  // False if `target` is in no function but those that are still to be read.
  const auto may_lead = [&](uintptr_t target) {
    if (!callee.Holds(target)) target = ThroughPlt(target);
    if (callee.Holds(target)) return true;
    if (std::any_of(reached, reached + count,
                    [&](Extent each) { return each.Holds(target); })) {
      return false;
    }
    const auto function = unwinder_.FunctionAt(target, &memory_);
    // The bytes of an indirect call can look like the end of a direct one.
    if (!function || count == std::size(reached) ||
        (count == 0 && function->code.begin != target)) {
      return true;
    }
    reached[count++] = function->code;
    return false;
  };
  const uintptr_t target = TargetOfCall(address);
  if (target == 0 || may_lead(target)) return true;
  for (size_t i = 0; i < count; ++i) {
    for (uintptr_t at = reached[i].begin; at < reached[i].end;) {
      const Instruction next = code_.Decode(at);
      if (next.size == 0 || --budget_ < 0) return true;
      if (next.IsIndirectJump()) {
        // With a frame on the stack, it is a switch.
        const auto here = unwinder_.FunctionAt(at, &memory_);
        if (!here || (here->rule.base == kRsp && here->rule.offset <= 8))
          return true;
      }
      at += next.size;
      if ((next.IsJump() || next.IsBranch()) &&
          !reached[i].Holds(at + next.immediate) &&
          may_lead(at + next.immediate)) {
        return true;
      }
    }
  }
  return false;
}

bool CallGraph::IsOnlyCalledDirectly(const Module& module,
                                     uintptr_t function) noexcept {
  return AllChunks(memory_, module, [&](const Chunk& chunk) {
    return !MayReferTo(chunk, function, module.bias);
  });
}

std::optional<Extent> CallGraph::OwnerOf(const Module& module,
                                         Extent part) noexcept {
  for (uintptr_t at = part.begin; at < part.end && --budget_ > 0;) {
    const Instruction next = code_.Decode(at);
    if (next.size == 0) break;
    at += next.size;
    const uintptr_t target = at + next.immediate;
    if ((!next.IsJump() && !next.IsBranch()) || part.Holds(target)) continue;
    const auto function = unwinder_.FunctionAt(target, &memory_);
    if (function && function->rule.offset > 8 && ThroughPlt(target) == target)
      return function->code;
    if (function && function->rule.kind == UnwindRule::kIndirect)
      return function->code;
  }
  // It does not come back, as a handler of exceptions may not.
  uintptr_t jump = 0;
  AllChunks(memory_, module, [&](const Chunk& chunk) {
    for (size_t i = 2; chunk.is_code && i + 4 <= chunk.bytes.size(); ++i) {
      if (part.Holds(chunk.Target(i)) && chunk.IsJump(i) &&
          !part.Holds(chunk.address + i)) {
        jump = chunk.address + i;
        return false;
      }
    }
    return true;
  });
  const auto function =
      jump != 0 ? unwinder_.FunctionAt(jump, &memory_) : std::nullopt;
  return function ? std::optional(function->code) : std::nullopt;
}

}  // namespace jfrw::native
