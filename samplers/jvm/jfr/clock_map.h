#ifndef JFRW_SAMPLERS_JVM_JFR_CLOCK_MAP_H_
#define JFRW_SAMPLERS_JVM_JFR_CLOCK_MAP_H_

#include <cmath>
#include <cstdint>
#include <vector>

namespace jfrw::jvm {

// Maps the JDK's ticks to ours, from readings of both clocks. The headers of
// the JDK's chunks will not do: HotSpot reads the wall clock again for each,
// and only estimates the rate of the CPU's counter. The map is a series of
// lines, each of which is within a tolerance of all its readings.
class ClockMap {
 public:
  struct Reading {
    int64_t jdk = 0;
    int64_t own = 0;
  };

  struct Line {
    int64_t ToOwn(int64_t jdk) const {
      return start.own +
             std::llround(static_cast<double>(jdk - start.jdk) * slope);
    }

    Reading start;
    double slope = 1;  // Our ticks for each of the JDK's.
  };

  // `tolerance` is in our ticks.
  ClockMap(Reading first, int64_t tolerance)
      : tolerance_(tolerance), corners_{first}, last_(first) {}

  // Returns whether a new line has begun, at the reading before this one. A
  // reading that is not later than the last is ignored.
  bool Add(Reading reading);

  // The line that covers `jdk`, or else the nearest.
  Line LineAt(int64_t jdk) const;

 private:
  int64_t tolerance_;
  std::vector<Reading> corners_;  // Where each line starts.
  Reading last_;
  // The slopes that fit all readings of the last line.
  double least_slope_ = 0;
  double greatest_slope_ = HUGE_VAL;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JFR_CLOCK_MAP_H_
