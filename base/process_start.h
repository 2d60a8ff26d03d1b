#ifndef JFRW_BASE_PROCESS_START_H_
#define JFRW_BASE_PROCESS_START_H_

#include <chrono>

#include "absl/status/statusor.h"

namespace jfrw::internal {

// When this process began, on CLOCK_BOOTTIME, rounded down to 10 ms. `exec`
// does not change it.
absl::StatusOr<std::chrono::nanoseconds> ProcessStart();

}  // namespace jfrw::internal

#endif  // JFRW_BASE_PROCESS_START_H_
