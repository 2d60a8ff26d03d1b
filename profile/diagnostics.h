// What a recording says about itself: its clock, its losses and its bias.
#ifndef JFRW_PROFILE_DIAGNOSTICS_H_
#define JFRW_PROFILE_DIAGNOSTICS_H_

#include <string_view>

#include "jfr_format/reader/chunk_reader.h"
#include "profile/interner.h"
#include "profile/profile.h"

namespace jfrw::profile {

// Adds one event to the profile's `clocks`, `losses` or `bias`.
using DiagnosticReader = void (*)(const format::ReadValue& event,
                                  Interner& interner, Profile& profile);

// Null unless events of `type` say one of those.
DiagnosticReader FindDiagnosticReader(std::string_view type);

// Call it for each chunk in order. `cut_short` then says whether the recording
// was never stopped, judged by its last chunk. The off-CPU chunks that release
// 0.1.0's merge appended do not count.
void UpdateCutShort(const format::Chunk& chunk, bool& cut_short);

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_DIAGNOSTICS_H_
