#ifndef JFRW_RECORDER_JFC_JFC_H_
#define JFRW_RECORDER_JFC_JFC_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "recorder/recorder.h"

namespace jfrw {

inline constexpr size_t kMaxJfcBytes = size_t{16} << 20;

// The settings in a .jfc file, for Recorder::Configure(). A mistake in its XML
// is named with its line, as Configure() names one in a value.
absl::StatusOr<std::vector<Setting>> ReadJfc(const std::string& path) noexcept;

}  // namespace jfrw

#endif  // JFRW_RECORDER_JFC_JFC_H_
