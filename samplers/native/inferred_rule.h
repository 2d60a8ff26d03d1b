#ifndef JFRW_SAMPLERS_NATIVE_INFERRED_RULE_H_
#define JFRW_SAMPLERS_NATIVE_INFERRED_RULE_H_

#include <cstdint>

#include "samplers/native/caller.h"
#include "samplers/native/code_reader.h"
#include "samplers/native/cursor.h"
#include "samplers/native/frame_program.h"

namespace jfrw::native {

// What the frames of one walk share.
struct InferenceState {
  struct Known {
    uintptr_t return_address = 0;
    UnwindRule rule;
  };

  CodeReader code;
  Known known[8];  // By a hash of the address, for recursion.
  // Instructions that may still be read. It bounds a walk to a few
  // milliseconds.
  int budget = 200'000;
  // A frame needed the frame pointer or the link register, which is
  // kUnknownRegister. No rule is inferred until the caller clears this.
  bool lacked_frame_pointer = false;
};

// A rule for code that has none, or kNone. The frame pointer may belong to any
// caller, or to none, so it is not followed without evidence. The rule comes
// from the first of these, and must lead to an address that follows a call
// instruction:
//  1. The instructions ahead, up to an epilogue or a prologue.
//  2. A tail call ahead, in a frame that was interrupted.
//  3. The frame pointer, if no return address lies between it and the stack
//     pointer.
// Async-signal-safe.
UnwindRule InferRule(Cursor& cursor, InferenceState& state) noexcept;

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_INFERRED_RULE_H_
