#include "samplers/native/stack_state_aarch64.h"

#include "samplers/native/registers.h"

namespace jfrw::native {

using Value = StackState::Value;

Value StackValue::Plus(int64_t bytes) const noexcept {
  constexpr int64_t kLargestFrame = 1 << 27;
  const int64_t sum = offset + bytes;
  if (bytes == 0) return *this;
  if ((kind != kConstant && kind != kFromSp && kind != kFromFp) ||
      sum < -kLargestFrame || sum > kLargestFrame) {
    return {};
  }
  return {kind, static_cast<int32_t>(sum)};
}

Value StackState::Get(uint8_t number) const noexcept {
  if (number == kSp) return sp_;
  if (number == kFp) return fp_;
  if (number == kLr) return lr_;
  return number == scratch_number_ ? scratch_ : Value();
}

void StackState::Set(uint8_t number, Value value) {
  constexpr uint8_t kFirstTemporary = 9;
  if (number == kSp) {
    sp_ = value;
  } else if (number == kFp) {
    fp_ = value;
  } else if (number == kLr) {
    lr_ = value;
  } else if (number == scratch_number_ ||
             (number >= kFirstTemporary && value.kind != Value::kUnknown)) {
    scratch_ = value;
    scratch_number_ = number;
  }
}

void StackState::Run(Instruction next) noexcept {
  if (next.IsCall()) {
    lr_ = scratch_ = {};
  } else if (next.Is(0x0A000000, 0x08000000)) {
    Access(next);
  } else {
    Compute(next);
  }
}

// Register 31 is sp in the first group of instructions, and zero in the rest.
void StackState::Compute(Instruction next) {
  const uint8_t to = next.rd();
  if (next.IsAddImmediate())
    return Set(to, Get(next.rn()).Plus(next.Immediate()));
  if (next.Is(0xBFE0FC00, 0x8B206000)) {  // add or sub xd, xn, xm, uxtx
    const Value size = Get(next.rm());
    const int64_t bytes = next.Field(30, 1) != 0 ? -size.offset : size.offset;
    return Set(to, size.kind == Value::kConstant ? Get(next.rn()).Plus(bytes)
                                                 : Value());
  }
  if (next.Is(0x3FE00000, 0x0B200000) ||  // Other extended add and sub.
      (next.Is(0x1F800000, 0x12000000) && next.Field(29, 2) != 3) ||  // and
      next.Is(0xFFA0F800, 0x04205000)) {  // addvl and addpl
    return Set(to, {});
  }

  if (to == kSp || next.Is(0x1FE00000, 0x1A400000) ||  // ccmp
      next.Is(0xFFFF0000, 0xDAC10000)) {               // pac, aut and xpac
    return;
  }
  const int64_t piece = int64_t{next.Field(5, 16)} << 16 * next.Field(21, 1);
  if (next.Is(0xFFC00000, 0xD2800000)) {  // movz, of the low half.
    Set(to, Value{Value::kConstant}.Plus(piece));
  } else if (next.Is(0xFFE00000, 0xF2A00000) &&  // movk xd, #n, lsl 16
             Get(to).kind == Value::kConstant && Get(to).offset >> 16 == 0) {
    Set(to, Get(to).Plus(piece));
  } else if (next.Is(0xFFE0FFE0, 0xAA0003E0) && next.rm() != kSp) {  // mov
    Set(to, Get(next.rm()));
  } else if (next.Is(0x1C000000, 0x10000000) ||
             next.Is(0x0E000000, 0x0A000000)) {  // All other arithmetic.
    Set(to, {});
  }
}

// `address` is unknown unless all 64 bits of the register move.
void StackState::Transfer(bool loads, uint8_t number, Value address) {
  const bool on_stack =
      address.kind == Value::kFromSp || address.kind == Value::kFromFp;
  if (number == kSp) return;
  if (!loads) {
    if (on_stack && number == kFp) saved_fp_ = {address, fp_};
    if (on_stack && number == kLr) saved_lr_ = {address, lr_};
  } else if (!on_stack || number < kFp) {
    Set(number, {});
  } else if (address == saved_fp_.address) {
    Set(number, saved_fp_.value);
  } else if (address == saved_lr_.address) {
    Set(number, saved_lr_.value);
  } else {
    Set(number, {address.kind == Value::kFromSp ? Value::kAtSp : Value::kAtFp,
                 address.offset});
  }
}

void StackState::Access(Instruction next) {
  constexpr uint32_t kPostIndex = 1;
  constexpr uint32_t kPreIndex = 3;
  const bool is_vector = next.Field(26, 1) != 0;
  const bool is_pair = next.Is(0x38000000, 0x28000000);
  const uint32_t size = next.Field(30, 2);
  bool loads = next.Field(22, is_pair ? 1 : 2) != 0;
  uint32_t mode = 0;
  int64_t offset = 0;
  if (is_pair) {
    mode = next.Field(23, 2);
    offset = next.SignedField(15, 7) * (4 << (is_vector ? size : size / 2));
  } else if (next.Is(0x3B200000, 0x38000000)) {
    mode = next.Field(10, 2);
    offset = next.SignedField(12, 9);
  } else if (next.Is(0x3B000000, 0x39000000)) {
    offset = next.Field(10, 12) << size;
  } else {
    if (next.Is(0xBE800000, 0x0C800000)) Set(next.rn(), {});  // ld1 ..., #n
    loads = next.Field(22, 1) != 0 || next.Is(0x3B000000, 0x18000000);
    if (!is_vector) Transfer(loads, next.rd(), {});
    return;
  }
  const Value moved = Get(next.rn()).Plus(offset);
  const bool is_whole = size == (is_pair ? 2 : 3);
  const Value address = !is_whole            ? Value()
                        : mode == kPostIndex ? Get(next.rn())
                                             : moved;
  if (mode == kPostIndex || mode == kPreIndex) Set(next.rn(), moved);
  if (is_vector) return;
  Transfer(loads, next.rd(), address);
  if (is_pair) Transfer(loads, next.Field(10, 5), address.Plus(8));
}

}  // namespace jfrw::native
