#include "samplers/native/unwind_row.h"

namespace jfrw::native {

absl::StatusOr<UnwindRule> RuleOfRow(uint32_t frame_size, uint32_t saved_fp,
                                     bool from_fp) {
  if (frame_size % 8 != 0 || frame_size == 0 || frame_size > INT32_MAX) {
    return absl::InvalidArgumentError(
        "frame_size must be a multiple of 8, from 8 to 2 GiB");
  }
  if (saved_fp % 8 != 0 || saved_fp == 8 || saved_fp > 32768) {
    return absl::InvalidArgumentError(
        "saved_rbp must be 0, or a multiple of 8 from 16 to 32768");
  }
  return UnwindRule{.offset = static_cast<int32_t>(frame_size),
                    .fp = static_cast<int16_t>(-int64_t{saved_fp}),
                    .extra = UnwindRule::kLost,
                    .base = from_fp ? kRbp : kRsp,
                    .kind = UnwindRule::kOffset};
}

}  // namespace jfrw::native
