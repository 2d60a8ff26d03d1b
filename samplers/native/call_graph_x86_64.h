#ifndef JFRW_SAMPLERS_NATIVE_CALL_GRAPH_X86_64_H_
#define JFRW_SAMPLERS_NATIVE_CALL_GRAPH_X86_64_H_

#include <cstdint>
#include <optional>

#include "samplers/native/code_reader_x86_64.h"
#include "samplers/native/foreign_memory.h"
#include "samplers/native/unwinder.h"

namespace jfrw::native {

// Tells from machine code which functions can call which. It reads only through
// `memory`. Use one for no longer than a walk.
class CallGraph {
 public:
  CallGraph(Unwinder& unwinder, ForeignMemory& memory)
      : unwinder_(unwinder), memory_(memory), code_(&memory) {}

  // The target of the direct call that returns to `address`, or 0.
  uintptr_t TargetOfCall(uintptr_t address) noexcept;

  // False only if the call that returns to `address` cannot have led to
  // `callee`, even through a PLT or tail calls.
  bool MayLeadTo(uintptr_t address, Extent callee) noexcept;

  // True only if nothing but direct calls within `module` refers to the
  // function that starts at `function`. It reads up to 32 MiB of the module.
  bool IsOnlyCalledDirectly(const Module& module, uintptr_t function) noexcept;

  // The function whose `.cold` part that is. It may read as much.
  std::optional<Extent> OwnerOf(const Module& module, Extent part) noexcept;

 private:
  // What the PLT entry at `address` jumps to, or else `address`.
  uintptr_t ThroughPlt(uintptr_t address);

  Unwinder& unwinder_;
  ForeignMemory& memory_;
  CodeReader code_;
  int budget_ = 100'000;  // Instructions that may still be read.
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_CALL_GRAPH_X86_64_H_
