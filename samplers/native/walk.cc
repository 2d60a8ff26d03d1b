#include "samplers/native/walk.h"

#include <cstdint>

#include "samplers/native/inferred_rule.h"

namespace jfrw::native {

using Result = Unwinder::Result;

Result Walk::Step(Frame& frame) noexcept {
  const uintptr_t sp = cursor_.sp;
  const Result result = StepInAnyCode(frame);
  const bool loops =
      result == Result::kMoved && cursor_.sp <= sp && --descents_ < 0;
  return loops ? Result::kStuck : result;
}

Result Walk::StepInAnyCode(Frame& frame) {
  const uintptr_t pc = cursor_.Instruction();
  if (const auto found = registered_.Find(pc)) {
    frame = {found->code.id, pc - found->code.start};
    return found->rule.kind == UnwindRule::kNone
               ? Infer()
               : Unwinder::Apply(found->rule, cursor_);
  }
  const Result result = unwinder_.Step(cursor_, frame);
  if (result == Result::kForeign) {
    frame = {kUnknownCode, kNativeFrame};
    return Infer() == Result::kMoved ? Result::kMoved : Result::kForeign;
  }
  if (result != Result::kStuck || (frame.detail & kWithinFunction) == 0)
    return result;
  return Infer();
}

Result Walk::Infer() { return Unwinder::Apply(InferRule(cursor_), cursor_); }

}  // namespace jfrw::native
