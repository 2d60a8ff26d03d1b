#include "samplers/native/unwind_row.h"

namespace jfrw::native {

absl::StatusOr<UnwindRule> RuleOfRow(uint32_t frame_size, uint32_t saved_fp,
                                     bool from_fp) {
  // This also refuses x86-64's row for a function's entry.
  if (frame_size % (from_fp ? 8 : 16) != 0 || frame_size > INT32_MAX) {
    return absl::InvalidArgumentError(
        "on aarch64, frame_size must be a multiple of 16 from sp or of 8 from "
        "x29, below 2 GiB");
  }
  if (saved_fp % 8 != 0 || saved_fp == 8 || saved_fp > frame_size) {
    return absl::InvalidArgumentError(
        "saved_rbp must be 0, or a multiple of 8 from 16 to frame_size");
  }
  const int32_t record = -static_cast<int32_t>(saved_fp);
  return UnwindRule{.offset = static_cast<int32_t>(frame_size),
                    .fp = record,
                    .extra = record == 0 ? UnwindRule::kUnchanged : record + 8,
                    .base = from_fp ? kFp : kSp,
                    .kind = UnwindRule::kOffset};
}

}  // namespace jfrw::native
