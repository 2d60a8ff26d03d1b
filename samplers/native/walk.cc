#include "samplers/native/walk.h"

#include <cstdint>
#include <utility>

#include "samplers/native/frame_pointer_search.h"
#include "samplers/native/go_frames.h"
#include "samplers/native/go_tables.h"

namespace jfrw::native {

using Result = Unwinder::Result;

Result Walk::Step(Frame& frame) noexcept {
  const uintptr_t sp = cursor_.sp;
  const Result result = StepInAnyCode(frame);
  const bool loops =
      result == Result::kMoved && cursor_.sp <= sp && --descents_ < 0;
  return loops ? Result::kStuck : result;
}

Result Walk::StepForeign(Frame& frame) noexcept {
  if (cursor_.fp != kUnknownRegister && cursor_.extra != kUnknownRegister)
    return Step(frame);
  const Cursor before = cursor_;
  const Result result = Step(frame);
  if (result == Result::kMoved || result == Result::kRoot) return result;
  cursor_ = before;
  const auto registered = registered_.Find(cursor_.Instruction());
  const bool is_needed =
      std::exchange(inference_.lacked_frame_pointer, false) ||
      (cursor_.fp == kUnknownRegister && registered &&
       registered->rule.base == kFp);
  const Recovery recovery = RecoverFramePointer(unwinder_, cursor_);
  if (recovery == Recovery::kFound) return Step(frame);
  lacked_registers_ = is_needed || recovery == Recovery::kImpossible;
  return result;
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
  if (result == Result::kForeign) return StepOutsideModules(frame);
  if (result == Result::kStuck && (frame.detail & kWithinFunction) != 0)
    return StepWithoutEhFrame(frame);
  return result;
}

// Out of line, as is the next, so that their locals are not on the stack while
// .eh_frame is read.
[[gnu::noinline]] Result Walk::StepOutsideModules(Frame& frame) {
  std::optional<Frame> mapped;
  if (perf_map_ != nullptr) {
    if (!perf_map_version_) perf_map_version_ = perf_map_->CurrentVersion();
    mapped = perf_map_->FrameAt(cursor_.Instruction(), *perf_map_version_);
  }
  frame = mapped.value_or(Frame{kUnknownCode, kNativeFrame});
  const Result result = Infer();
  return result == Result::kMoved || mapped ? result : Result::kForeign;
}

[[gnu::noinline]] Result Walk::StepWithoutEhFrame(Frame& frame) {
  const auto module =
      unwinder_.modules().Get(static_cast<uint32_t>(frame.detail));
  if (!module) return Result::kStuck;
  const auto function =
      FindGoFunction(TablesOf(module->go_module), cursor_.Instruction());
  if (!function) return Infer();
  frame = {function->start - module->bias,
           kNativeFrame | kGoFunction | module->id};
  return LeaveGoFunction(*function, cursor_);
}

Result Walk::Infer() {
  return Unwinder::Apply(InferRule(cursor_, inference_), cursor_);
}

}  // namespace jfrw::native
