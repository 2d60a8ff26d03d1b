#ifndef JFRW_SAMPLERS_NATIVE_FUNCTION_FLOW_AARCH64_H_
#define JFRW_SAMPLERS_NATIVE_FUNCTION_FLOW_AARCH64_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "samplers/native/code_reader.h"
#include "samplers/native/foreign_memory.h"
#include "samplers/native/stack_state_aarch64.h"

namespace jfrw::native {

// Follows another thread's code from the entry of a function, through branches,
// PLT entries and tail calls. Use one for no longer than a walk. It is not for
// a signal handler.
class FunctionFlow {
 public:
  // What may make a visit misleading, or have kept one from happening.
  struct Doubts {
    bool has_variable_frame = false;  // As after alloca().
    bool is_incomplete = false;       // An indirect jump, or too much code.
  };
  // Returns false to end the path.
  using Visit = absl::FunctionRef<bool(uintptr_t pc, Instruction next,
                                       const StackState& before)>;

  explicit FunctionFlow(ForeignMemory& memory)
      : memory_(memory), code_(&memory) {}

  // Visits each instruction that it reaches. `visit` may call Follow().
  Doubts Follow(uintptr_t entry, Visit visit) noexcept;

  // Where the call at `pc` goes, if it is direct or through the GOT. Else 0.
  uintptr_t TargetOfCallAt(uintptr_t pc) noexcept;

 private:
  uintptr_t PointerAt(uintptr_t slot);
  uintptr_t ThroughPlt(uintptr_t address);

  ForeignMemory& memory_;
  CodeReader code_;
  int budget_ = 50'000;  // Instructions that may still be read.
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_FUNCTION_FLOW_AARCH64_H_
