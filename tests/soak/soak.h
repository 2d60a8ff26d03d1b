#ifndef JFRW_TESTS_SOAK_SOAK_H_
#define JFRW_TESTS_SOAK_SOAK_H_

#include <ostream>

#include "absl/time/time.h"

namespace jfrw::soak {

// Profiles Storm.java for `duration`: half in many short recordings, and half
// in a long one. Prints each figure with its bounds, and returns whether all
// are within them. Throws if the JVM, the command or a reader fails.
bool Soak(int jdk, absl::Duration duration, std::ostream& out);

}  // namespace jfrw::soak

#endif  // JFRW_TESTS_SOAK_SOAK_H_
