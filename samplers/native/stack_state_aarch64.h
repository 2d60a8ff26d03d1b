#ifndef JFRW_SAMPLERS_NATIVE_STACK_STATE_AARCH64_H_
#define JFRW_SAMPLERS_NATIVE_STACK_STATE_AARCH64_H_

#include <cstdint>

#include "samplers/native/instruction_aarch64.h"

namespace jfrw::native {

// A register's value, from what was known before a run of instructions.
struct StackValue {
  enum Kind : uint8_t {
    kUnknown,
    kConstant,
    kFromSp,  // The first value of that register, plus `offset`.
    kFromFp,
    kFromLr,
    kAtSp,  // What memory held at first, at that sum.
    kAtFp,
  };

  bool operator==(const StackValue&) const = default;
  StackValue Plus(int64_t bytes) const noexcept;

  uint32_t kind : 3 = kUnknown;
  int32_t offset : 29 = 0;
};

// What a run of instructions does to sp, x29 and x30, in terms of their values
// before it. Async-signal-safe.
class StackState {
 public:
  using Value = StackValue;

  static constexpr Value kFirstFp{Value::kFromFp};
  static constexpr Value kFirstLr{Value::kFromLr};

  // A call is taken to return.
  void Run(Instruction next) noexcept;

  // Register 31 is sp.
  Value Get(uint8_t number) const noexcept;

  Value sp() const { return sp_; }
  Value fp() const { return fp_; }
  Value lr() const { return lr_; }

  // The address at which x30 was last stored on the stack, and what it held.
  Value lr_slot() const { return saved_lr_.address; }
  Value saved_lr() const { return saved_lr_.value; }

 private:
  struct Stored {
    Value address;
    Value value;
  };

  void Set(uint8_t number, Value value);
  void Compute(Instruction next);
  void Access(Instruction next);
  void Transfer(bool loads, uint8_t number, Value address);

  Value sp_{Value::kFromSp};
  Value fp_ = kFirstFp;
  Value lr_ = kFirstLr;
  Stored saved_fp_;
  Stored saved_lr_;
  // One more register, through which a large frame is made or freed.
  Value scratch_;
  uint8_t scratch_number_ = 0;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_STACK_STATE_AARCH64_H_
