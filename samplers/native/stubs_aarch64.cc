#include <elf.h>
#include <sys/auxv.h>

#include "base/keep_errno.h"
#include "samplers/native/inferred_rule.h"
#include "samplers/native/stubs.h"

namespace jfrw::native {
namespace {

constexpr uint32_t kPushForLoader = 0xA9BF7BF0;  // stp x16, x30, [sp, #-16]!

// PLT entries and the veneers of far calls use only x16 and x17.
bool IsPartOfStub(Instruction next) {
  const bool is_literal_load = next.Is(0xFF000000, 0x58000000);
  return next.IsHint() || ((next.IsAdrp() || next.IsLoad() ||
                            next.IsAddImmediate() || is_literal_load) &&
                           next.rd() / 2 == 8);
}

UnwindRule RuleInPlt(CodeReader& code, uintptr_t pc) {
  constexpr uintptr_t kLongest = 24;
  uintptr_t end = pc;
  while (end - pc < kLongest && (IsPartOfStub(code.Decode(end)) ||
                                 code.Decode(end).word == kPushForLoader)) {
    end += 4;
  }
  const Instruction jump = code.Decode(end);
  if (!jump.IsIndirectJump() || jump.rn() / 2 != 8) return {};
  uintptr_t before = pc - 4;
  while (pc - before < kLongest && IsPartOfStub(code.Decode(before)))
    before -= 4;
  UnwindRule rule = kLeafRule;
  if (code.Decode(before).word == kPushForLoader) rule.offset = 16;
  return rule;
}

// The _start of older C libraries has no rule. It clears x29 and x30.
bool IsInProgramEntry(CodeReader& code, uintptr_t pc) {
  constexpr uint32_t kClearFp = 0xD280001D;
  constexpr uint32_t kClearLr = 0xD280001E;
  constexpr uintptr_t kLongest = 96;
  for (uintptr_t at = pc; pc - at < kLongest; at -= 4) {
    const Instruction each = code.Decode(at);
    if (each.word == kClearFp) return code.Decode(at + 4).word == kClearLr;
    if (at != pc && !each.FallsThrough()) break;
  }
  return false;
}

// The kernel leaves the unwind rules out of the vDSO.
bool IsInVdso(uintptr_t pc) {
  const internal::KeepErrno keep_errno;
  const uintptr_t start = getauxval(AT_SYSINFO_EHDR);
  if (start == 0) return false;
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(start);
  return pc - start < header.e_shoff;
}

[[gnu::noinline]] UnwindRule Infer(Cursor cursor) {
  InferenceState state;
  return InferRule(cursor, state);
}

}  // namespace

UnwindRule RuleOfStub(const Cursor& cursor) noexcept {
  CodeReader code(cursor.foreign);
  const bool is_interrupted = cursor.context != nullptr;
  if (code.IsSignalReturn(cursor.pc) ||
      (is_interrupted && code.IsSignalReturn(cursor.pc - 4))) {
    return {.kind = UnwindRule::kSignal};
  }
  if (IsInProgramEntry(code, cursor.Instruction() & ~uintptr_t{3}))
    return {.kind = UnwindRule::kRoot};
  if (cursor.foreign != nullptr) return {};
  if (IsInVdso(cursor.pc)) return Infer(cursor);
  return is_interrupted ? RuleInPlt(code, cursor.pc) : UnwindRule();
}

uintptr_t TargetOfStub(uintptr_t address) noexcept {
  uintptr_t target = 0;
  if (const uintptr_t slot = CodeReader().SlotOfStub(address))
    CopyMemory(&target, slot, sizeof target);
  return WithoutSignature(target);
}

bool IsLazyBinding(uintptr_t target) noexcept {
  CodeReader code;
  if (code.Decode(target).IsHint()) target += 4;
  return code.Decode(target).word == kPushForLoader;
}

}  // namespace jfrw::native
