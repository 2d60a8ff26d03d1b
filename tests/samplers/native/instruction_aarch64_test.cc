#include "samplers/native/instruction_aarch64.h"

#include <cstring>
#include <string_view>

#include "catch2/catch_test_macros.hpp"
#include "samplers/native/registers.h"
#include "samplers/native/stack_state_aarch64.h"
#include "tests/samplers/native/assemble.h"

namespace jfrw::native {
namespace {

using Value = StackState::Value;

Instruction First(std::string_view code) {
  Instruction first;
  std::memcpy(&first.word, code.data(), sizeof first.word);
  return first;
}

StackState After(std::string_view code) {
  StackState state;
  for (; !code.empty(); code.remove_prefix(4)) state.Run(First(code));
  return state;
}

#define DECODE(text) First(JFRW_ASSEMBLE(".arch armv8.3-a+sve;" text))
#define AFTER(text) After(JFRW_ASSEMBLE(".arch armv8.3-a+sve;" text))

TEST_CASE("jumps and calls of every form are decoded") {
  constexpr uintptr_t kAt = 1 << 20;
  CHECK(DECODE("b .-400").Target(kAt) == kAt - 400);
  CHECK(DECODE("bl .+0x4000000").Target(kAt) == kAt + 0x4000000);
  for (const Instruction branch :
       {DECODE("b.ne .-8"), DECODE("cbz x1, .-8"), DECODE("cbnz w2, .-8"),
        DECODE("tbz x3, #63, .-8"), DECODE("tbnz w3, #1, .-8")}) {
    CHECK((branch.IsBranch() && branch.Target(kAt) == kAt - 8));
  }
  for (const Instruction each :
       {DECODE("blr x1"), DECODE("blraa x1, x2"), DECODE("blrabz x1")})
    CHECK((each.IsCall() && each.FallsThrough()));
  for (const Instruction each : {DECODE("br x17"), DECODE("braa x1, x2")})
    CHECK((each.IsIndirectJump() && !each.IsCall()));
  for (const Instruction each :
       {DECODE("ret"), DECODE("retaa"), DECODE("retab")})
    CHECK(each.IsReturn());
  for (const Instruction each : {DECODE("brk #1000"), DECODE(".word 0")})
    CHECK(each.IsDeadEnd());
  CHECK(DECODE("svc #0").word == Instruction::kSupervisorCall);
  CHECK(DECODE("mov x8, #139").word == Instruction::kLoadSigreturnNumber);
}

TEST_CASE("the ways of making and freeing a frame move the stack pointer") {
  const auto sp = [](int32_t offset) { return Value{Value::kFromSp, offset}; };
  CHECK(AFTER("stp x29, x30, [sp, #-496]!").sp() == sp(-496));
  CHECK(AFTER("ldp q0, q1, [sp], #64; ldp w0, w1, [sp], #16").sp() == sp(80));
  CHECK(AFTER("str d8, [sp, #-16]!; ldr x0, [sp, #8]").sp() == sp(-16));
  CHECK(AFTER("mov x12, #0x1170; movk x12, #1, lsl #16; mov w0, #0; add sp, "
              "sp, x12")
            .sp() == sp(70'000));
  CHECK(AFTER("sub x20, sp, #512; mov sp, x20").sp() == sp(-512));
  CHECK(AFTER("cmp sp, #16; tst x0, #1; cmp x0, x1; ldr xzr, [x0]").sp() ==
        sp(0));
  for (const StackState& state :
       {AFTER("sub sp, sp, x0"), AFTER("and sp, x9, #-64"),
        AFTER("addvl sp, sp, #-2"), AFTER("ld1 {v0.2d}, [sp], #16"),
        AFTER("mov x12, #16; bl .; add sp, sp, x12")}) {
    CHECK(state.sp() == Value());
  }
}

TEST_CASE(
    "the return address is followed through the stack and its signature") {
  CHECK(AFTER("paciasp; str x30, [sp, #-16]!; bl .; ldr x30, [sp], #16; autia "
              "x30, sp")
            .lr() == StackState::kFirstLr);
  CHECK(AFTER("mov sp, x29; ldp x29, x30, [sp], #16").lr() ==
        Value{Value::kAtFp, 8});
  for (const StackState& state :
       {AFTER("blr x1"), AFTER("ldr w30, [sp]"), AFTER("ldr x30, [x0]"),
        AFTER("eor x30, x0, x1")}) {
    CHECK(state.lr() == Value());
  }
}

TEST_CASE("a signed return address loses its signature") {
  const auto address = reinterpret_cast<uintptr_t>(&First);
  uintptr_t with_signature = address;
  asm("mov x30, %0; hint #25; mov %0, x30" : "+r"(with_signature) : : "x30");
  CHECK(WithoutSignature(with_signature) == address);
  CHECK(WithoutSignature(address) == address);
}

}  // namespace
}  // namespace jfrw::native
