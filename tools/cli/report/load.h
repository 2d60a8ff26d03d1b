// Load over time, and what stands out in it.
#ifndef JFRW_TOOLS_CLI_REPORT_LOAD_H_
#define JFRW_TOOLS_CLI_REPORT_LOAD_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "profile/profile.h"

namespace jfrw::cli::report {

// A view's weight in each slice of time. Times are in nanoseconds from
// Profile::start_nanos.
class Load {
 public:
  // `amount` is what a moment adds, and may be 0 to leave it out.
  Load(const profile::Profile& profile,
       const std::vector<profile::Profile::Moment>& moments,
       const std::function<double(const profile::Profile::Moment&)>& amount);

  size_t slices() const { return times_.size() - 1; }
  // These take up to slices(), which gives the end and the total.
  double StartOf(size_t slice) const { return times_[slice]; }
  double Before(size_t slice) const { return sums_[slice]; }
  const double* starts() const { return times_.data(); }
  const double* sums_before() const { return sums_.data(); }
  double length() const { return times_.back(); }
  double total() const { return sums_.back(); }

  // A slice that is partly in the range counts in proportion.
  double Between(double begin, double end) const {
    return Until(end) - Until(begin);
  }

 private:
  double Until(double time) const;

  std::vector<double> times_;
  std::vector<double> sums_;
};

// A range of slices in which the load differs from that around it.
struct LoadChange {
  enum class Kind : uint8_t {
    kSpike,
    kDip,
    kStepUp,    // The range is the time after the step.
    kStepDown,  // The range is the time before it.
  };

  Kind kind = Kind::kSpike;
  size_t begin = 0;
  size_t end = 0;
  double level = 0;  // Weight in a nanosecond, in the range and around it.
  double baseline = 0;
  double strength = 0;  // How much of the load's variance it explains.
};

// The changes that are too large for noise and do not recur, strongest first.
// `events` is the number of events that make up the load.
std::vector<LoadChange> FindChanges(const Load& load, double events);

// The slice at which the JIT's warm-up ends, if `jit` dominates the start of
// `all` and is a large part of the whole. It is slices() if too little would be
// left.
std::optional<size_t> FindEndOfWarmUp(const Load& all, const Load& jit);

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_LOAD_H_
