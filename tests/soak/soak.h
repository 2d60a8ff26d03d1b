#ifndef JFRW_TESTS_SOAK_SOAK_H_
#define JFRW_TESTS_SOAK_SOAK_H_

#include <ostream>
#include <string>

#include "absl/time/time.h"

namespace jfrw::soak {

// Profiles Storm.java for `duration`: half in many short recordings, and half
// in a long one. A last one lasts through an OutOfMemoryError. `collector` is
// such as "G1" or "Z". Prints each figure with its bounds, and returns whether
// all are within them. Throws if the JVM, the command or a reader fails.
bool Soak(int jdk, const std::string& collector, absl::Duration duration,
          std::ostream& out);

}  // namespace jfrw::soak

#endif  // JFRW_TESTS_SOAK_SOAK_H_
