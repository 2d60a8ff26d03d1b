#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

#include "samplers/native/instruction_x86_64.h"
#include "samplers/native/musl_frames.h"

namespace jfrw::native {
namespace {

using std::string_view_literals::operator""sv;

// False if the bytes would lie outside `code`.
bool HasBytes(Extent code, uintptr_t address, std::string_view bytes) {
  return code.Holds(address, bytes.size()) &&
         std::memcmp(reinterpret_cast<const char*>(address), bytes.data(),
                     bytes.size()) == 0;
}

// Whether the code at `address` is `bytes`, and then the distance to `target`.
bool Calls(Extent code, uintptr_t address, std::string_view bytes,
           uintptr_t target) {
  const auto distance =
      static_cast<int32_t>(target - (address + bytes.size() + 4));
  return HasBytes(code, address, bytes) &&
         HasBytes(code, address + bytes.size(),
                  {reinterpret_cast<const char*>(&distance), sizeof distance});
}

// A thread's first function passes the result of the program's to exit() or
// pthread_exit().
bool IsInFirstFunction(Extent code, uintptr_t pc) {
  const auto end_thread = reinterpret_cast<uintptr_t>(&pthread_exit);
  // Destructors run inside those two, so `pc` may be after that call.
  for (const uintptr_t at : {pc, pc - 8}) {
    if (Calls(code, at, "\x48\x89\xC7\xE8", end_thread) ||  // mov rdi, rax
        Calls(code, at, "\x48\x63\xF8\xE8", end_thread)) {  // movsxd rdi, eax
      return true;
    }
  }
  // The call that runs the constructors is just before that of main().
  constexpr uintptr_t kMostBytes = 16;
  for (uintptr_t at = pc - 7; at <= pc + kMostBytes; ++at) {
    if (Calls(code, at, "\x89\xC7\xE8",  // mov edi, eax
              reinterpret_cast<uintptr_t>(&std::exit))) {
      return true;
    }
  }
  return false;
}

// __restore_rt: mov rax, 15; syscall.
bool IsInSignalReturn(Extent code, uintptr_t pc) {
  constexpr auto kBytes = "\x48\xC7\xC0\x0F\0\0\0\x0F\x05"sv;
  return HasBytes(code, pc, kBytes) || HasBytes(code, pc - 7, kBytes);
}

// The rule after the prologue of the function at `start`, if a call in it
// returns to `pc`.
UnwindRule RuleFromPrologue(Extent code, uintptr_t start, uintptr_t pc) {
  constexpr uintptr_t kMostBytes = 1024;
  if (pc - start > kMostBytes || !code.Holds(start, pc - start + 16)) return {};
  UnwindRule rule{
      .offset = 8, .extra = UnwindRule::kLost, .kind = UnwindRule::kOffset};
  bool has_called = false;
  while (start < pc) {
    const auto next =
        Instruction::Decode(reinterpret_cast<const uint8_t*>(start));
    const bool subtracts = (next.opcode == 0x81 || next.opcode == 0x83) &&
                           (next.reg & 7) == 5 && next.Writes(kEncodedRsp);
    // The next function has begun.
    if (next.size == 0 || next.IsReturn() || next.IsPop() ||
        (has_called && (next.IsPush() || subtracts))) {
      return {};
    }
    if (subtracts) rule.offset += static_cast<int32_t>(next.immediate);
    if (next.IsPush()) rule.offset += 8;
    if (next.opcode == 0x55 && next.base == kEncodedRbp)
      rule.fp = static_cast<UnwindRule::Saved>(-rule.offset);
    has_called |= next.IsCall();
    start += next.size;
  }
  return start == pc && has_called ? rule : UnwindRule();
}

}  // namespace

UnwindRule RuleWithoutReturn(Extent code, const Cursor& cursor) noexcept {
  if (IsInSignalReturn(code, cursor.pc)) return {.kind = UnwindRule::kSignal};
  if (IsInFirstFunction(code, cursor.pc)) return {.kind = UnwindRule::kRoot};
  if (cursor.context != nullptr) return {};
  // These two run the program's destructors.
  const UnwindRule rule = RuleFromPrologue(
      code, reinterpret_cast<uintptr_t>(&std::exit), cursor.pc);
  if (rule.kind != UnwindRule::kNone) return rule;
  return RuleFromPrologue(code, reinterpret_cast<uintptr_t>(&pthread_exit),
                          cursor.pc);
}

}  // namespace jfrw::native
