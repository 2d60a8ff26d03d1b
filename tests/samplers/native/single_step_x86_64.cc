#include "tests/samplers/native/subjects.h"

namespace subject {

// The processor's trap flag takes effect one instruction late.
[[gnu::naked, gnu::noipa]] void FlipTrapFlag() {
  asm("pushfq; .cfi_adjust_cfa_offset 8; xorq $0x100, (%rsp);"
      "popfq; .cfi_adjust_cfa_offset -8; ret");
}

[[gnu::noipa]] void SingleStep(Callback body) {
  FlipTrapFlag();
  body();
  FlipTrapFlag();
}

}  // namespace subject
