#ifndef JFRW_SAMPLERS_NATIVE_UNWIND_ROW_H_
#define JFRW_SAMPLERS_NATIVE_UNWIND_ROW_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "samplers/native/frame_program.h"

namespace jfrw::native {

// The rule that the fields of an UnwindRow give on this processor, or
// InvalidArgument.
absl::StatusOr<UnwindRule> RuleOfRow(uint32_t frame_size, uint32_t saved_fp,
                                     bool from_fp);

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_UNWIND_ROW_H_
