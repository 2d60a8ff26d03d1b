#ifndef JFRW_TESTS_SOAK_TALLY_H_
#define JFRW_TESTS_SOAK_TALLY_H_

#include <chrono>
#include <string>
#include <vector>

#include "tests/soak/storm.h"

namespace jfrw::soak {

inline constexpr std::chrono::milliseconds kInterval(1);
inline constexpr std::chrono::milliseconds kWallInterval(10);
inline constexpr int kAllocationInterval = 128 << 10;

// What recordings of Storm.java hold.
struct Tally {
  // The plain or zstd files of one recording, in order.
  using Files = std::vector<std::string>;

  // Throws unless the readers agree on every chunk.
  static Tally Of(const std::vector<Files>& recordings);
  // Of a plain file, as JDK 25 alone reads it.
  static Tally OfOneReading(const std::string& path);

  Times times;  // With the CPU time that is reported as lost.
  double chunks = 0;
  double samples = 0;
  double lost_samples = 0;
  double broken_samples = 0;  // A frame is missing or has no name.
  double samples_in_dropped_classes = 0;
  double samples_in_brief_threads = 0;
  double samples_in_virtual_threads = 0;
  double data_losses = 0;
  double live_arrays = 0;  // In MiB, as are the next two.
  double allocated_ballast = 0;
  double live_ballast = 0;
  double events_in_spans = 0;
  double events_in_wrong_spans = 0;
};

}  // namespace jfrw::soak

#endif  // JFRW_TESTS_SOAK_TALLY_H_
