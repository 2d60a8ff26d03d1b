// The A64 emulator, on code of the shapes that HotSpot generates. It only reads
// the code, so this runs on any processor.

#include "samplers/jvm/hotspot/lookahead_aarch64.h"

#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "catch2/catch_test_macros.hpp"

namespace jfrw::jvm::aarch64 {
namespace {

using Event = Lookahead::Event;
using enum Lookahead::Register;

constexpr uintptr_t kCaller = 0x0012'FFFF'8000'1000;  // Signed.
constexpr uintptr_t kCallerFp = 0xFFFF'9000'2000;

// A thread that has just been called, at the first word of `code`.
class Machine {
 public:
  explicit Machine(std::vector<uint32_t> code) : code_(std::move(code)) {
    registers_[kSp] = top();
    registers_[kFp] = kCallerFp;
    registers_[kLr] = kCaller;
  }

  uintptr_t top() const { return Address(stack_ + 256); }
  uintptr_t At(size_t word) const { return Address(code_.data() + word); }

  // Moves to the instruction `word`, in a frame of `bytes` that has saved x29
  // and x30. Those have been used since.
  void InFrame(size_t word, uintptr_t bytes) {
    start_ = word;
    stack_[254] = kCallerFp;
    stack_[255] = kCaller;
    registers_[kSp] = top() - bytes;
    registers_[kFp] = top() - 16;
    registers_[kLr] = 0xBAD0;
  }

  Lookahead Start() {
    cursor_ = {At(start_), registers_[kSp], registers_[kFp]};
    cursor_.readable = {Address(stack_), Address(std::end(stack_))};
    return {cursor_, registers_, {At(0), At(code_.size())}, 1000};
  }

  // Checks that the code ends in `exit`, with the caller's registers.
  Lookahead CheckLeaves(Event exit) {
    Lookahead ahead = Start();
    Event event = ahead.Run();
    while (event == Event::kCall || event == Event::kEnter ||
           event == Event::kSetSp) {
      event = ahead.Run();
    }
    CHECK(event == exit);
    CHECK(ahead.Get(kSp) == top());
    CHECK(ahead.Get(kFp) == kCallerFp);
    CHECK(ahead.Get(kLr) == kCaller);
    return ahead;
  }

 private:
  static uintptr_t Address(const void* at) {
    return reinterpret_cast<uintptr_t>(at);
  }

  const std::vector<uint32_t> code_;
  alignas(16) uintptr_t stack_[264] = {};
  Lookahead::Registers registers_{};
  native::Cursor cursor_{0, 0, 0};
  size_t start_ = 0;
};

TEST_CASE("a compiled method is followed from its entry and from its body") {
  Machine machine({
      0xD503231F,  // paciaz
      0xD14053E9,  // sub x9, sp, #0x14, lsl #12
      0xF900013F,  // str xzr, [x9]
      0xD100C3FF,  // sub sp, sp, #48
      0xA9027BFD,  // stp x29, x30, [sp, #32]
      0x9B027C3D,  // mul x29, x1, x2
      0xB9400C3E,  // ldr w30, [x1, #12]
      0xA9427BFD,  // ldp x29, x30, [sp, #32]
      0x9100C3FF,  // add sp, sp, #48
      0xD503239F,  // autiaz
      0xF9401788,  // ldr x8, [x28, #40]
      0xEB2863FF,  // cmp sp, x8
      0x54000048,  // b.hi .+8
      0xD65F03C0,  // ret
      0x14000400,  // b .+4096
  });
  CHECK(machine.CheckLeaves(Event::kReturn).target() == kCaller);
  for (const size_t word : {5, 6, 7}) {
    machine.InFrame(word, 48);
    machine.CheckLeaves(Event::kReturn);
  }
}

TEST_CASE("a frame's size can come from a register") {
  Machine({
              0xA9BF7BFD,  // stp x29, x30, [sp, #-16]!
              0xB27C1BE8,  // orr x8, xzr, #0x7f0
              0xCB2863FF,  // sub sp, sp, x8
              0x94000400,  // bl .+4096
              0x52800FE9,  // mov w9, #0x7f
              0x8B2953FF,  // add sp, sp, w9, uxtw #4
              0xA8C17BFD,  // ldp x29, x30, [sp], #16
              0xD65F0BFF,  // retaa
          })
      .CheckLeaves(Event::kReturn);
}

TEST_CASE("saving vector registers moves the stack pointer") {
  Machine({
              0xF81F0FFE,  // str x30, [sp, #-16]!
              0xADBF07E0,  // stp q0, q1, [sp, #-32]!
              0xFC1F0FE8,  // str d8, [sp, #-16]!
              0xD10083FF,  // sub sp, sp, #32
              0x928003E8,  // mov x8, #-32
              0x0C882FE4,  // st1 {v4.1d-v7.1d}, [sp], x8
              0x0C002FE0,  // st1 {v0.1d-v3.1d}, [sp]
              0xD63F0120,  // blr x9
              0x4CDFAFE0,  // ld1 {v0.2d-v1.2d}, [sp], #32
              0x0CDF2FE4,  // ld1 {v4.1d-v7.1d}, [sp], #32
              0xFC4107E8,  // ldr d8, [sp], #16
              0xACC107E0,  // ldp q0, q1, [sp], #32
              0xF84107FE,  // ldr x30, [sp], #16
              0xD65F03C0,  // ret
          })
      .CheckLeaves(Event::kReturn);
}

TEST_CASE("a far jump has a target, and a virtual call has none") {
  Machine far({
      0x90000808,  // adrp x8, .+0x100000
      0x91010108,  // add x8, x8, #0x40
      0xD61F0100,  // br x8
  });
  CHECK(far.CheckLeaves(Event::kJump).target() ==
        (far.At(0) & ~uintptr_t{0xFFF}) + 0x100040);
  Machine absolute({
      0xD2824688,  // mov x8, #0x1234
      0xF2AACF08,  // movk x8, #0x5678, lsl #16
      0xF2D35788,  // movk x8, #0x9abc, lsl #32
      0xD61F0100,  // br x8
  });
  CHECK(absolute.CheckLeaves(Event::kJump).target() == 0x9ABC'5678'1234);
  Machine table({
      0xD2824688,  // mov x8, #0x1234
      0xF8695988,  // ldr x8, [x12, w9, uxtw #3]
      0xD61F0100,  // br x8
  });
  CHECK(table.CheckLeaves(Event::kJump).target() == 0);
}

TEST_CASE("computed jumps, loops and traps do not hide the return") {
  Machine machine({
      0xA9BF7BFD,  // stp x29, x30, [sp, #-16]!
      0x910003FD,  // mov x29, sp
      0x10000089,  // adr x9, .+16
      0xCB080929,  // sub x9, x9, x8, lsl #2
      0xD61F0120,  // br x9
      0x00000000,  // udf #0
      0xB6F80041,  // tbz x1, #63, .+8
      0x17FFFFFF,  // b .-4
      0xB4000060,  // cbz x0, .+12
      0xD10403FF,  // sub sp, sp, #256
      0xD4200000,  // brk #0
      0x910003BF,  // mov sp, x29
      0xA8C17BFD,  // ldp x29, x30, [sp], #16
      0xD65F03C0,  // ret
  });
  machine.InFrame(2, 64);
  machine.CheckLeaves(Event::kReturn);
}

TEST_CASE("the interpreter's entry and exit are events") {
  Machine machine({
      0x910003F3,  // mov x19, sp
      0xA9BA5BF4,  // stp x20, x22, [sp, #-96]!
      0xA9057BFD,  // stp x29, x30, [sp, #80]
      0x910143FD,  // add x29, sp, #80
      0xA9044FFF,  // stp xzr, x19, [sp, #64]
      0xF85F83B4,  // ldur x20, [x29, #-8]
      0x910003BF,  // mov sp, x29
      0xA8C17BFD,  // ldp x29, x30, [sp], #16
      0x927CEE9F,  // and sp, x20, #-16
      0xD65F03C0,  // ret
  });
  Lookahead ahead = machine.Start();
  REQUIRE(ahead.Run() == Event::kEnter);
  CHECK(ahead.Word(ahead.Get(kFp) + 8) == kCaller);
  REQUIRE(ahead.Run() == Event::kSetSp);
  CHECK(ahead.source() == kFp);
  REQUIRE(ahead.Run() == Event::kSetSp);
  CHECK(ahead.source() == 20);
  machine.CheckLeaves(Event::kReturn);
}

TEST_CASE("a method that is not entrant leaves, and other traps give up") {
  Machine({0xD4BBD5A1}).CheckLeaves(Event::kJump);
  CHECK(Machine({0}).Start().Run() == Event::kCannotFollow);
  CHECK(Machine({0xD503201F}).Start().Run() == Event::kCannotFollow);  // nop
}

TEST_CASE("any word is decoded without harm") {
  uint32_t word = 1;
  size_t returns = 0;
  for (int i = 0; i < 20'000; ++i) {
    word = word * 1664525 + 1013904223;
    returns += Machine({word, 0xD65F03C0}).Start().Run() == Event::kReturn;
  }
  CHECK(returns > 10'000);
}

}  // namespace
}  // namespace jfrw::jvm::aarch64
