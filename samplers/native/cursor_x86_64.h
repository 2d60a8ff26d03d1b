#ifndef JFRW_SAMPLERS_NATIVE_CURSOR_X86_64_H_
#define JFRW_SAMPLERS_NATIVE_CURSOR_X86_64_H_

#include <ucontext.h>

#include <cstdint>

#include "samplers/native/dwarf_reader.h"
#include "samplers/native/foreign_memory.h"
#include "samplers/native/frame_program.h"
#include "samplers/readable.h"

namespace jfrw::native {

// A position in the walk of a stack. Async-signal-safe.
struct Cursor {
  explicit Cursor(const ucontext_t& interrupted) noexcept {
    Resume(interrupted);
  }
  Cursor(uintptr_t return_address, uintptr_t stack_pointer,
         uintptr_t frame_pointer) noexcept
      : pc(return_address), sp(stack_pointer), fp(frame_pointer) {}

  // In another thread, of which only these two registers are known.
  Cursor(ForeignMemory& memory, uintptr_t instruction,
         uintptr_t stack_pointer) noexcept
      : foreign(&memory) {
    Resume(memory.MakeContext(instruction, stack_pointer));
  }

  // In the calling function, whose frame must outlive the walk.
  [[gnu::always_inline]] static Cursor Here() noexcept {
    Cursor cursor(0, 0, 0);
    asm volatile("mov %%rbp, %2; mov %%rbx, %3; mov %%rsp, %1; lea 0(%%rip), %0"
                 : "=a"(cursor.pc), "=c"(cursor.sp), "=d"(cursor.fp),
                   "=S"(cursor.rbx));
    return cursor;
  }

  void Resume(const ucontext_t& interrupted) noexcept {
    context = &interrupted;
    pc = Get(kRip);
    sp = Get(kRsp);
    fp = Saved(interrupted, REG_RBP);
    rbx = Get(kRbx);
  }

  [[gnu::no_sanitize_address]] static uintptr_t Saved(const ucontext_t& in,
                                                      int index) noexcept {
    return in.uc_mcontext.gregs[index];
  }

  // A register by its DWARF number, or 0 if its value is not known here.
  uintptr_t Get(uint8_t number) const noexcept {
    static constexpr uint8_t kIndex[] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
        REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
        REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    if (number == kRbp) return fp;
    if (context != nullptr) return Saved(*context, kIndex[number]);
    return number == kRsp ? sp : number == kRbx ? rbx : 0;
  }

  // An address within the instruction that is running or that made the call.
  uintptr_t Instruction() const noexcept {
    return context != nullptr ? pc : pc - 1;
  }

  // Reads a word of the stack, which may be corrupt.
  [[gnu::no_sanitize_address, gnu::no_sanitize_thread]] bool Read(
      uintptr_t address, uintptr_t& word) noexcept {
    if (address % 8 != 0) return false;
    if (!readable.Holds(address, 8)) {
      if (foreign != nullptr) return foreign->ReadWord(address, word);
      if (!internal::IsReadable(address)) return false;
      const uintptr_t page = address & ~(internal::kPageBytes - 1);
      readable = {page == readable.end ? readable.begin : page,
                  page + internal::kPageBytes};
    }
    word = *reinterpret_cast<const uintptr_t*>(address);
    return true;
  }

  uintptr_t pc = 0;
  uintptr_t sp = 0;
  uintptr_t fp = 0;
  uintptr_t rbx = 0;
  // Every register, if the frame was interrupted; else `pc` is a return
  // address.
  const ucontext_t* context = nullptr;
  Extent readable;                   // Read in place.
  ForeignMemory* foreign = nullptr;  // Null in the calling thread.
  uint32_t loaded_modules[4] = {};   // Ids that have been checked in this walk.
};

// Whether the instruction at `code` is a jump through a pointer, as in a PLT,
// where some linkers give no rules. It reads up to 7 bytes.
inline bool IsJumpStub(const uint8_t* code) noexcept {
  constexpr uint8_t kEndBranch[] = {0xF3, 0x0F, 0x1E, 0xFA};
  if (std::memcmp(code, kEndBranch, sizeof kEndBranch) == 0)
    code += sizeof kEndBranch;
  if (code[0] == 0xF2) ++code;  // bnd
  return code[0] == 0xFF && code[1] == 0x25;
}

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_CURSOR_X86_64_H_
