// Only a debugger can single-step this processor, so this puts a breakpoint on
// each instruction that can run next. That works under emulation too.
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>

#include "samplers/native/instruction_aarch64.h"
#include "samplers/native/registers.h"
#include "tests/samplers/native/subjects.h"

namespace subject {
namespace {

using jfrw::native::Instruction;

constexpr uint32_t kBreakpoint = 0xD4200000;  // brk #0
constexpr uint32_t kSwitch = 0xD4200020;      // brk #1

struct Patch {
  uintptr_t pc = 0;
  uint32_t original = 0;
};
Patch patches[2];
bool is_stepping = false;
struct sigaction observer;

Instruction At(uintptr_t pc) { return {*reinterpret_cast<uint32_t*>(pc)}; }

void Write(uintptr_t pc, uint32_t word) {
  auto* const place = reinterpret_cast<char*>(pc);
  *reinterpret_cast<volatile uint32_t*>(pc) = word;
  __builtin___clear_cache(place, place + 4);
}

// The stepped code may be in the C library, which this handler calls too. So
// those calls come before the first breakpoint is written.
void BreakAt(uintptr_t first, uintptr_t second) {
  const uintptr_t size = getpagesize();
  patches[0] = {first, At(first).word};
  patches[1] = {second, At(second).word};
  for (const Patch& patch : patches) {
    if (mprotect(reinterpret_cast<void*>(patch.pc / size * size), size,
                 PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
      std::abort();
    }
  }
  for (const Patch& patch : patches) Write(patch.pc, kBreakpoint);
}

void BreakAfter(const mcontext_t& registers) {
  uintptr_t pc = registers.pc;
  const Instruction next = At(pc);
  if (next.IsBranch()) return BreakAt(pc + 4, next.Target(pc));
  if (next.IsJump() || next.IsDirectCall()) {
    pc = next.Target(pc);
  } else if (next.IsReturn() || next.IsIndirectJump() ||
             next.IsIndirectCall()) {
    pc = jfrw::native::WithoutSignature(
        registers.regs[next.rn() == 31 ? 30 : next.rn()]);
  } else {
    pc += 4;
  }
  BreakAt(pc, pc);
}

void OnTrap(int signal, siginfo_t* info, void* context) {
  for (Patch& patch : patches) {
    if (patch.pc != 0) Write(patch.pc, patch.original);
    patch.pc = 0;
  }
  mcontext_t& registers = static_cast<ucontext_t*>(context)->uc_mcontext;
  if (At(registers.pc).word == kSwitch) {
    is_stepping = !is_stepping;
    registers.pc += 4;
  }
  if (!is_stepping) return;
  observer.sa_sigaction(signal, info, context);
  BreakAfter(registers);
}

}  // namespace

[[gnu::noipa]] void SingleStep(Callback body) {
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = OnTrap;
  sigaction(SIGTRAP, &action, &observer);
  asm volatile("brk #1" : : : "memory");
  body();
  asm volatile("brk #1" : : : "memory");
  sigaction(SIGTRAP, &observer, nullptr);
}

}  // namespace subject
