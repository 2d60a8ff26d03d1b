#ifndef JFRW_SAMPLERS_NATIVE_CURSOR_H_
#define JFRW_SAMPLERS_NATIVE_CURSOR_H_

#include <ucontext.h>

#include <cstdint>

#include "samplers/native/dwarf_reader.h"
#include "samplers/native/foreign_memory.h"
#include "samplers/native/frame_program.h"
#include "samplers/native/registers.h"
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
    CaptureRegisters(cursor.pc, cursor.sp, cursor.fp, cursor.extra);
    return cursor;
  }

  void Resume(const ucontext_t& interrupted) noexcept {
    context = &interrupted;
    pc = Saved(interrupted, kPc);
    sp = Saved(interrupted, kSp);
    fp = Saved(interrupted, kFp);
    extra = Saved(interrupted, kExtra);
    sp_is_lower_bound = false;
  }

  [[gnu::no_sanitize_address]] static uintptr_t Saved(const ucontext_t& in,
                                                      uint8_t number) noexcept {
    return RegisterIn(in, number);
  }

  // A register by its DWARF number, or 0 if its value is not known here.
  uintptr_t Get(uint8_t number) const noexcept {
    if (number == kFp) return fp;
    if (number == kExtra) return extra;
    if (context != nullptr) return Saved(*context, number);
    return number == kSp ? sp : 0;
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
  // rbx, or the link register. That may be signed, and is 0 in a frame that has
  // made a call.
  uintptr_t extra = 0;
  // Every register, if the frame was interrupted; else `pc` is a return
  // address.
  const ucontext_t* context = nullptr;
  Extent readable;                   // Read in place.
  ForeignMemory* foreign = nullptr;  // Null in the calling thread.
  uint32_t loaded_modules[4] = {};   // Ids that have been checked in this walk.
  // The callee was left by its frame record, which on aarch64 can be anywhere
  // in a frame.
  bool sp_is_lower_bound = false;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_CURSOR_H_
